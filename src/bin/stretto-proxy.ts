#!/usr/bin/env node
import { main } from "../proxy/main.ts";

// The host may still hold our stdin open, which would keep the process alive.
process.exit(await main(process.argv.slice(2)));
