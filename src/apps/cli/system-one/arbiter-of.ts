import type { Arbiter } from "../../../core/flows/arbiter.ts";
import type { Flow } from "../../../core/flows/format.ts";
import { StrettoError } from "../../../util/errors.ts";
import { outFile } from "../shared/flags.ts";

export const outArbiter = outFile("the arbiter", "beside the flow, as NAME.arbiter.json");

export function arbiterOf({ arbiter }: Flow, path: string): Arbiter {
  if (arbiter) return arbiter;
  throw new StrettoError(`${path} has no arbiter`, "Learn the flow with --oracle jev or --arbiter-from FILE.");
}

/** `shop.flow.json` gives `shop.arbiter.json`. */
export function arbiterPathFor(flowPath: string): string {
  return `${flowPath.replace(/(?:\.flow)?\.json$/, "")}.arbiter.json`;
}
