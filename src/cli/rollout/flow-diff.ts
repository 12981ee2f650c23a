import { existsSync } from "node:fs";
import { Command, Option } from "commander";
import { StrettoError } from "../../base/errors.ts";
import { dataLayout } from "../../store/home.ts";
import { commandLine, nextStep } from "../next.ts";
import { jsonOption, withExamples } from "../options.ts";
import { report } from "../output.ts";
import { isPath } from "./flow-show.ts";

interface Options {
  format: "text" | "markdown";
  json?: boolean;
}

export function flowDiffCommand(): Command {
  const command = new Command("flow-diff")
    .description("list what a reviewer must see between two flows; exits 1 if there is anything")
    .argument("<OLD>", "the old flow's file; or, alone, a server's name, to compare its flow with its candidate")
    .argument("[NEW]", "the new flow's file")
    .addOption(new Option("--format <FORMAT>", "how to write it").choices(["text", "markdown"]).default("text"))
    .addOption(jsonOption());
  return withExamples(command, "stretto flow-diff shop", "stretto flow-diff old.flow.json new.flow.json").action(run);
}

async function run(first: string, second: string | undefined, options: Options): Promise<void> {
  const [{ readFlowFile }, { diffFlows }, { diffInWords }, { diffInMarkdown }] = await Promise.all([
    import("../../store/flow-file.ts"),
    import("../../flow/review/diff.ts"),
    import("../../flow/review/diff-text.ts"),
    import("../../flow/review/markdown.ts"),
  ]);
  const [before, after] = second === undefined ? flowsOf(first) : [first, second];
  const diff = diffFlows(await readFlowFile(before), await readFlowFile(after));
  report(options, diff, options.format === "markdown" ? diffInMarkdown : diffInWords);
  if (diff.needsReview) process.exitCode = 1;
  if (options.format !== "text") return;
  if (diff.needsReview) {
    nextStep(options, "read the new flow whole", commandLine("flow-show", second ?? first));
  } else if (second === undefined) {
    nextStep(options, "put the candidate to use", commandLine("wrap", first, "--flow"));
  }
}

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
