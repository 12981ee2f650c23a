import type { Command } from "commander";
import { forgetCommand } from "./forget.ts";
import { pruneCommand } from "./prune.ts";
import { redactCommand } from "./redact.ts";

export const privacyCommands: (() => Command)[] = [redactCommand, pruneCommand, forgetCommand];
