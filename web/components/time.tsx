import { ago, moment } from "../lib/format.ts";

export function Time({ unixMs }: { unixMs: number }) {
  return <time title={moment(unixMs)}>{ago(unixMs)}</time>;
}
