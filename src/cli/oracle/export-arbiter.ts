import { basename } from "node:path";
import { Command } from "commander";
import { flowPath } from "../inputs.ts";
import { jsonOption, withExamples } from "../options.ts";
import { report } from "../output.ts";
import { arbiterOf, arbiterPathFor } from "./arbiter-of.ts";

export function exportArbiterCommand(): Command {
  const command = new Command("export-arbiter")
    .summary("write a flow's arbiter to a file of its own")
    .description("Write a flow's arbiter to a file for learn --arbiter-from. It holds no session data.")
    .argument("[FLOW]", "a flow file, or a wrapped server's name")
    .option("--flow <FILE>", "the flow file")
    .option("--out <FILE>", "where to write it (default: beside the flow, as NAME.arbiter.json)")
    .addOption(jsonOption())
    .action(async (given: string | undefined, flags: { flow?: string; out?: string; json?: boolean }) => {
      const { readFlowFile } = await import("../../store/flow-file.ts");
      const { writeArbiterFile } = await import("../../store/arbiter-file.ts");
      const path = given?.endsWith(".json") ? given : flowPath(given, flags);
      const arbiter = arbiterOf(await readFlowFile(path), path);
      const file = flags.out ?? arbiterPathFor(path);
      await writeArbiterFile(file, arbiter, basename(path));
      report(flags, { file, model: arbiter.model }, () => `Wrote the arbiter of ${path} to ${file}.`);
    });
  return withExamples(command, "stretto export-arbiter shop.flow.json --out shop.arbiter.json");
}
