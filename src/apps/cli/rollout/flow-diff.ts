import { existsSync } from "node:fs";
import { Option } from "commander";
import { diffFlows } from "../../../core/review/diff.ts";
import { diffInWords } from "../../../core/review/diff-text.ts";
import { diffInMarkdown } from "../../../core/review/markdown.ts";
import { dataLayout } from "../../../storage/files/home.ts";
import { readFlowFile } from "../../../storage/formats/flow-file.ts";
import { StrettoError } from "../../../util/errors.ts";
import { commandWith } from "../../terminal/command.ts";
import { EXIT_FINDING } from "../../terminal/exit.ts";
import { report } from "../../terminal/output.ts";
import { JSON_FLAG } from "../shared/flags.ts";
import { isPath } from "../shared/flows.ts";
import { commandLine, nextStep } from "../shared/next.ts";

export const command = commandWith(JSON_FLAG)
  .description("It exits with 1 if there is anything.")
  .argument("<OLD>", "the old flow's file; or, alone, a server's name, to compare its flow with its candidate")
  .argument("[NEW]", "the new flow's file")
  .addOption(
    new Option("--format <text|markdown>", "how to write the report").choices(["text", "markdown"]).default("text"),
  );

command.action(async (first, second, flags) => {
  const [before, after] = second === undefined ? flowsOf(first) : [first, second];
  const diff = diffFlows(await readFlowFile(before), await readFlowFile(after));
  report(flags, diff, flags.format === "markdown" ? diffInMarkdown : diffInWords);
  if (diff.needsReview) process.exitCode = EXIT_FINDING;
  if (flags.format !== "text") return;
  if (diff.needsReview) {
    nextStep(flags, "read the new flow whole", commandLine("flow-show", second ?? first));
  } else if (second === undefined) {
    nextStep(flags, "put the candidate to use", commandLine("wrap", first, "--flow"));
  }
});

function flowsOf(name: string): [string, string] {
  if (isPath(name)) throw new StrettoError("there is only one flow to compare", "Give two files, OLD and NEW.");
  const [served, candidate] = [dataLayout().flow(name), dataLayout().candidate(name)];
  if (!existsSync(candidate)) {
    throw new StrettoError(
      `"${name}" has no candidate flow`,
      `Run \`${commandLine("learn", name)}\`, or give two files.`,
    );
  }
  if (!existsSync(served)) {
    const show = commandLine("flow-show", name);
    throw new StrettoError(`"${name}" has no flow in use to compare with`, `Review its first flow with \`${show}\`.`);
  }
  return [served, candidate];
}
