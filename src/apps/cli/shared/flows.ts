// Which flow a command reads and where it writes one, from its flags or a server's name.

import { existsSync, statSync } from "node:fs";
import { Argument, Option } from "commander";
import { diffInWords } from "../../../core/review/diff-text.ts";
import { dataLayout } from "../../../storage/files/home.ts";
import type { Replaced } from "../../../storage/formats/save-flow.ts";
import { StrettoError } from "../../../util/errors.ts";
import { outFile, path } from "./flags.ts";
import { commandLine } from "./next.ts";
import { didYouMean } from "./server-name.ts";

/** A server's two flows: the one that awaits review, and the one in use. */
type Kind = "candidate" | "flow";

const PREFERRED = {
  candidate: "the server's candidate, else its flow in use",
  flow: "the server's flow in use, else its candidate",
};

export const flowFlag = (prefer: Kind) =>
  new Option("--flow <FILE>", `the flow (default: ${PREFERRED[prefer]})`).argParser(path);
export const outFlow = outFile("the flow", "the server's candidate");

/** `--flow`, or else the named server's flow of the preferred kind, or else of the other. */
export function flowPath(name: string | undefined, { flow }: { flow?: string }, prefer: Kind): string {
  if (flow !== undefined) return flow;
  if (name === undefined) throw new StrettoError("no flow was given", "Give a server's name or --flow FILE.");
  const layout = dataLayout();
  const found = [layout[prefer](name), layout.candidate(name), layout.flow(name)].find((file) => existsSync(file));
  if (found) return found;
  const next = didYouMean(name) ?? `Run \`${commandLine("learn", name)}\`, or give --flow FILE.`;
  throw new StrettoError(`"${name}" has no flow yet`, next);
}

export const FLOW_OPERAND = new Argument("[FLOW]", "a flow's file, or a server's name");

/** What `FLOW_OPERAND` stands for. `name` is absent if it was a file. */
export function flowOperand(given: string | undefined, { flow }: { flow?: string }): { name?: string; file: string } {
  if (given !== undefined && isPath(given)) return { file: flow ?? given };
  return { name: given, file: flowPath(given, { flow }, "candidate") };
}

/** Tells a flow's file from a server's name, which may have a slash too, as `@scope/name` does. */
export function isPath(word: string): boolean {
  if (statSync(word, { throwIfNoEntry: false })?.isFile()) return true;
  const layout = dataLayout();
  return /[/\\]|\.json$/.test(word) && !existsSync(layout.candidate(word)) && !existsSync(layout.flow(word));
}

/** `--out`, or else the named server's candidate. The flow in use is never written unless it is asked for. */
export function outPath(name: string | undefined, { out }: { out?: string }): string {
  if (out !== undefined) return out;
  if (name !== undefined) return dataLayout().candidate(name);
  throw new StrettoError("there is nowhere to write the flow", "Give a server's name or --out FILE.");
}

/** The lines to add to the report of a command that wrote a flow. */
export function replacedInWords(replaced: Replaced | undefined): string[] {
  if (!replaced) return [];
  const { previous, diff } = replaced;
  return diff
    ? ["", `The previous flow is kept as ${previous}. ${diffInWords(diff)}`]
    : ["", `The file that was there is not a flow that stretto can use. It is kept as ${previous}.`];
}
