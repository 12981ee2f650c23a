import { timeStamp } from "../../../util/text.ts";

let lastUnixMs = 0;

/** The present time, as a stamp. No two are the same. */
export function newTimeId(): string {
  lastUnixMs = Math.max(lastUnixMs + 1, Date.now());
  return timeStamp(lastUnixMs);
}

export function timeOfId(id: string): number | undefined {
  return Date.parse(id.replace(/^(\d{4})(\d\d)(\d\d)T(\d\d)(\d\d)/, "$1-$2-$3T$4:$5:")) || undefined;
}
