import type { Command } from "commander";

export const privacyCommands: (() => Command)[] = [];
