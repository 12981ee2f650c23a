import { Option } from "commander";
import { DEFAULT_COSTS } from "../../../core/flows/costs.ts";
import { isJsonObject } from "../../../core/json/json.ts";
import type { LearnOptions } from "../../../core/learn/learn.ts";
import { TrainingSample } from "../../../core/learn/sample.ts";
import { callsOf } from "../../../core/sessions/episode.ts";
import { readVoucher, type Tool } from "../../../core/sessions/tool.ts";
import { StrettoError } from "../../../util/errors.ts";
import { amount, list, number } from "../../../util/flag.ts";
import { closest } from "../../../util/spelling.ts";
import { commandWith, type FlagsOf } from "../../terminal/command.ts";
import { showProgress, warn } from "../../terminal/output.ts";
import { type InputFlags, scanInputs } from "../shared/inputs.ts";

const positive = number("a number above 0", (value) => value > 0);

export const readsFlag = () =>
  new Option("--reads <A,B>", "tools that you vouch only read, where the server marks nothing").argParser(list);

/** The flags of every command that learns a flow. */
export const LEARN_FLAGS = commandWith()
  .optionsGroup("Learning:")
  .addOption(readsFlag())
  .option("--constant <TOOL.ARG>", "let this argument be a fixed text copied from the sessions (repeatable)", list)
  .option("--follow-links", "let lookups fetch links found in free text, which a stranger may have written")
  .option("--no-features", "copy no value from results into the flow")
  .option("--turn-cost <N>", `what a saved turn is worth (default: ${DEFAULT_COSTS.turn} tokens)`, positive)
  .option("--detour-cost <N>", `what an unused lookup costs (default: ${DEFAULT_COSTS.detour} tokens)`, amount)
  .option("--price-by-size", "charge large results more than --detour-cost, and small ones less");

type LearnFlags = FlagsOf<typeof LEARN_FLAGS>;

/** Reads the sessions into a sample to learn from, with the options that the flags stand for. */
export async function readTraining(name: string | undefined, flags: InputFlags & LearnFlags) {
  const sample = new TrainingSample();
  const called = new Set<string>();
  const tools = await scanInputs(name, flags, ({ episode }) => {
    sample.add(episode);
    for (const { tool } of callsOf(episode)) called.add(tool);
  });
  return { sample, options: learnOptionsOf(flags, tools, called) };
}

export function showingProgress(doing: string, options: LearnOptions): LearnOptions {
  return { ...options, onProgress: (done, total) => showProgress(doing, done, total) };
}

/** Checks the flags against the tools. `called` is every tool that the sessions call, which may lack a list. */
export function learnOptionsOf(flags: LearnFlags, listed: Tool[], called: Iterable<string>): LearnOptions {
  const tools = new Map(listed.map((tool) => [tool.name, tool]));
  const names = [...new Set([...tools.keys(), ...called])];
  const unknown = (flag: string, name: string, known: string[]) => {
    const near = closest(name, known);
    return new StrettoError(
      `${flag} names ${name}, which the server does not have`,
      near ? `Did you mean ${near}?` : "Check the spelling.",
    );
  };
  for (const name of flags.reads ?? []) {
    if (!names.includes(name)) throw unknown("--reads", name, names);
    if (!readVoucher(tools.get(name), true))
      warn(`the server marks ${name} as not read-only, so --reads cannot make it a read`);
    if (!tools.has(name)) tools.set(name, { name });
  }
  for (const constant of flags.constant ?? []) {
    const tool = [...tools.values()].findLast(({ name }) => constant.startsWith(`${name}.`));
    const properties = tool?.inputSchema?.properties;
    const known = isJsonObject(properties) ? Object.keys(properties).map((arg) => `${tool?.name}.${arg}`) : [];
    if (!tool || (known.length > 0 && !known.includes(constant))) throw unknown("--constant", constant, known);
  }
  return {
    tools: [...tools.values()],
    reads: flags.reads,
    constants: flags.constant,
    followLinks: flags.followLinks,
    features: flags.features,
    costs: { turn: flags.turnCost, detour: flags.detourCost },
    priceBySize: flags.priceBySize,
  };
}
