import type { Command } from "commander";
import { askCommand } from "./ask.ts";
import { confirmCommand } from "./confirm.ts";
import { exportAnswersCommand } from "./export-answers.ts";
import { exportArbiterCommand } from "./export-arbiter.ts";
import { fitArbiterCommand } from "./fit-arbiter.ts";
import { importAnswersCommand } from "./import-answers.ts";
import { matchCommand } from "./match.ts";

export const oracleCommands: (() => Command)[] = [
  confirmCommand,
  matchCommand,
  askCommand,
  exportArbiterCommand,
  fitArbiterCommand,
  exportAnswersCommand,
  importAnswersCommand,
];
