import { type Command, InvalidArgumentError } from "commander";
import { StrettoError } from "../../base/errors.ts";
import { closest } from "../../base/spelling.ts";
import { isJsonObject } from "../../episode/json.ts";
import { readVoucher, type Tool } from "../../episode/tool.ts";
import { DEFAULT_COSTS } from "../../flow/costs.ts";
import type { LearnOptions } from "../../flow/learn/learn.ts";
import { commaList, numberBetween } from "../options.ts";
import { warn } from "../output.ts";

export interface LearnFlags {
  reads?: string[];
  constant?: string[];
  followLinks?: boolean;
  features: boolean;
  turnCost?: number;
  detourCost?: number;
  priceBySize?: boolean;
}

function positive(text: string): number {
  if (Number(text) > 0 && Number.isFinite(Number(text))) return Number(text);
  throw new InvalidArgumentError("Give a number above 0.");
}

/** The flags of every command that learns a flow. */
export function withLearnFlags(command: Command): Command {
  return command
    .option("--reads <A,B>", "tools that you vouch only read, where the server marks nothing", commaList)
    .option("--constant <TOOL.ARG>", "let this argument be a fixed text copied from the sessions", commaList)
    .option("--follow-links", "let lookups fetch links found in free text, which a stranger may have written")
    .option("--no-features", "copy no value from results into the flow")
    .option("--turn-cost <N>", `what a saved turn is worth (default: ${DEFAULT_COSTS.turn} tokens)`, positive)
    .option(
      "--detour-cost <N>",
      `what an unused lookup costs (default: ${DEFAULT_COSTS.detour} tokens)`,
      numberBetween(0),
    )
    .option("--price-by-size", "charge large results more than --detour-cost, and small ones less");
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
