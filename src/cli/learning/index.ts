import type { Command } from "commander";

export const learningCommands: (() => Command)[] = [];
