import type { Command } from "commander";
import { pruneCommand } from "./prune.ts";

export const privacyCommands: (() => Command)[] = [pruneCommand];
