import { runAudit } from "../../../workflows/audit.ts";
import { runLearn } from "../../../workflows/learn.ts";
import { runPromote } from "../../../workflows/promote.ts";
import { runReplay } from "../../../workflows/replay.ts";
import { runSavings } from "../../../workflows/savings.ts";
import { printAudit } from "../../reports/audit.ts";
import { inputOf } from "../../reports/input.ts";
import { printLearned } from "../../reports/learn.ts";
import { printPromotion } from "../../reports/promote.ts";
import { redactAndPrint } from "../../reports/redact.ts";
import { printReplay } from "../../reports/replay.ts";
import { printSavings } from "../../reports/savings.ts";
import type { JobTask } from "./task.ts";

/** Calls a job's workflow, and prints what its command would. This runs in the job's own process. */
export async function performTask({ server, ...task }: JobTask): Promise<void> {
  const input = inputOf(server, task);
  switch (input.kind) {
    case "learn":
      return printLearned(await runLearn(input), input);
    case "replay":
      return printReplay(await runReplay({ ...input, limits: { threshold: input.threshold } }), input);
    case "promote":
      return printPromotion(await runPromote(input), input);
    case "audit":
      return printAudit(await runAudit(input));
    case "savings":
      return printSavings(await runSavings(input), input);
    case "redact":
      return redactAndPrint(input);
  }
}
