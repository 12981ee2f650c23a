import type { Command } from "commander";

export const rolloutCommands: (() => Command)[] = [];
