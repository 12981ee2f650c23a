// The flags that name a flow to read or write.
import { Argument, Option } from "commander";
import { diffInWords } from "../../../core/review/diff-text.ts";
import type { Replaced } from "../../../storage/formats/save-flow.ts";
import { outFile, path } from "./flags.ts";

const PREFERRED = {
  candidate: "the server's candidate, else its flow in use",
  inUse: "the server's flow in use, else its candidate",
};

export const flowFlag = (prefer: keyof typeof PREFERRED) =>
  new Option("--flow <FILE>", `the flow (default: ${PREFERRED[prefer]})`).argParser(path);
export const outFlow = outFile("the flow", "the server's candidate");

export const FLOW_OPERAND = new Argument("[FLOW]", "a flow's file, or a server's name");

/** The lines to add to the report of a command that wrote a flow. */
export function replacedInWords(replaced: Replaced | undefined): string[] {
  if (!replaced) return [];
  const { previous, diff } = replaced;
  return diff
    ? ["", `The previous flow is kept as ${previous}. ${diffInWords(diff)}`]
    : ["", `The file that was there is not a flow that stretto can use. It is kept as ${previous}.`];
}
