import { StrettoError } from "../../base/errors.ts";
import { readVoucher, type Tool } from "../../episode/tool.ts";
import { warn } from "../output.ts";

/** Which tools count as writes: those that `only` names, or else every tool that is not a known read. */
export function writeTest(tools: Tool[], only: string[] | undefined): (tool: string) => boolean {
  if (only?.length === 0) throw new StrettoError("--confirm-tools names no tool", "Give names, as A,B.");
  if (only) return (tool) => only.includes(tool);
  const reads = new Set(tools.filter((tool) => readVoucher(tool, false)).map(({ name }) => name));
  if (reads.size === 0) {
    warn("no tool is marked read-only, so every call counts as a write. Give --tools FILE or --confirm-tools A,B.");
  }
  return (tool) => !reads.has(tool);
}
