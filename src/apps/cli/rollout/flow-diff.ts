import { Option } from "commander";
import { diffInWords } from "../../../core/review/diff-text.ts";
import { diffInMarkdown } from "../../../core/review/markdown.ts";
import { dataLayout } from "../../../storage/files/home.ts";
import { compareFlows } from "../../../workflows/review.ts";
import { commandLine, nextStep } from "../../reports/next.ts";
import { commandWith } from "../../terminal/command.ts";
import { EXIT_FINDING } from "../../terminal/exit.ts";
import { report } from "../../terminal/output.ts";
import { JSON_FLAG } from "../shared/flags.ts";

export const command = commandWith(JSON_FLAG)
  .description("It exits with 1 if there is anything.")
  .argument("<OLD>", "the old flow's file; or, alone, a server's name, to compare its flow with its candidate")
  .argument("[NEW]", "the new flow's file")
  .addOption(
    new Option("--format <text|markdown>", "how to write the report").choices(["text", "markdown"]).default("text"),
  );

command.action(async (first, second, flags) => {
  const diff = await compareFlows(first, second, dataLayout());
  report(flags, diff, flags.format === "markdown" ? diffInMarkdown : diffInWords);
  if (diff.needsReview) process.exitCode = EXIT_FINDING;
  if (flags.format !== "text") return;
  if (diff.needsReview) {
    nextStep(flags, "read the new flow whole", commandLine("flow-show", second ?? first));
  } else if (second === undefined) {
    nextStep(flags, "put the candidate to use", commandLine("wrap", first, "--flow"));
  }
});
