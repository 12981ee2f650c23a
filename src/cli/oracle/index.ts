import type { Command } from "commander";

export const oracleCommands: (() => Command)[] = [];
