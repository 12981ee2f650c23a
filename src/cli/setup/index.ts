import type { Command } from "commander";

export const setupCommands: (() => Command)[] = [];
