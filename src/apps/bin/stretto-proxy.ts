#!/usr/bin/env node
import { main } from "../proxy/main.ts";

// Not awaited, since the modules that load later import this one's bundle and would wait for it for ever.
// The exit is explicit because the host may still hold our stdin open.
void main(process.argv.slice(2)).then(process.exit);
