#!/usr/bin/env node
import { main } from "../console/main.ts";

await main(process.argv.slice(2));
