import { StrettoError } from "../../base/errors.ts";
import type { Arbiter } from "../../flow/arbiter.ts";
import type { Flow } from "../../flow/format.ts";
import { outFile } from "../flags.ts";

export const outArbiter = outFile("the arbiter", "beside the flow, as NAME.arbiter.json");

export function arbiterOf({ arbiter }: Flow, path: string): Arbiter {
  if (arbiter) return arbiter;
  throw new StrettoError(`${path} has no arbiter`, "Learn the flow with --oracle jev or --arbiter-from FILE.");
}

/** `shop.flow.json` gives `shop.arbiter.json`. */
export function arbiterPathFor(flowPath: string): string {
  return `${flowPath.replace(/(?:\.flow)?\.json$/, "")}.arbiter.json`;
}
