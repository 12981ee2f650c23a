import type { Command } from "commander";
import { askCommand } from "./ask.ts";
import { exportAnswersCommand } from "./export-answers.ts";
import { importAnswersCommand } from "./import-answers.ts";

export const oracleCommands: (() => Command)[] = [askCommand, exportAnswersCommand, importAnswersCommand];
