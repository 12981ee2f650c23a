#!/usr/bin/env node
import { isMainThread } from "node:worker_threads";

// The console's background threads start from this same file.
if (isMainThread) await (await import("../console/main.ts")).main(process.argv.slice(2));
else await import("../console/work/thread.ts");
