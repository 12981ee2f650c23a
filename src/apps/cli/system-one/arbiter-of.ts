import { outFile } from "../shared/flags.ts";

export const outArbiter = outFile("the arbiter", "beside the flow, as NAME.arbiter.json");

/** `shop.flow.json` gives `shop.arbiter.json`. */
export function arbiterPathFor(flowPath: string): string {
  return `${flowPath.replace(/(?:\.flow)?\.json$/, "")}.arbiter.json`;
}
