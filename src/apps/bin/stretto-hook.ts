#!/usr/bin/env node
// A host runs this at each event: `stretto-hook.cjs HOST CONTEXT_FOLDER [HOST_PID]`, with the event on stdin.
import { runHook } from "../../integrations/hooks/run.ts";

void runHook(process.argv.slice(2));
