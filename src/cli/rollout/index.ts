import type { Command } from "commander";
import { auditCommand } from "./audit.ts";
import { flowDiffCommand } from "./flow-diff.ts";
import { flowShowCommand } from "./flow-show.ts";
import { promoteCommand } from "./promote.ts";
import { savingsCommand } from "./savings.ts";

export const rolloutCommands: (() => Command)[] = [
  flowShowCommand,
  flowDiffCommand,
  promoteCommand,
  savingsCommand,
  auditCommand,
];
