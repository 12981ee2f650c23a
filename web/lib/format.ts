const MINUTE_MS = 60_000;
const HOUR_MS = 60 * MINUTE_MS;
const DAY_MS = 24 * HOUR_MS;

export const count = (value: number, digits = 0): string =>
  value.toLocaleString("en-US", { maximumFractionDigits: digits });

/** A chance, which is never rounded to certainty. */
export function chance(share: number): string {
  if (share > 0.99 && share < 1) return ">99%";
  return share < 0.01 && share > 0 ? "<1%" : `${Math.round(100 * share)}%`;
}

export function duration(ms: number): string {
  if (ms < 1) return "<1 ms";
  if (ms < 1000) return `${Math.round(ms)} ms`;
  if (ms < MINUTE_MS) return `${(ms / 1000).toFixed(1)} s`;
  return ms < HOUR_MS ? `${Math.round(ms / MINUTE_MS)} min` : `${(ms / HOUR_MS).toFixed(1)} h`;
}

export function size(bytes: number): string {
  return bytes < 2 ** 20 ? `${Math.ceil(bytes / 1024)} KiB` : `${(bytes / 2 ** 20).toFixed(1)} MiB`;
}

export const day = (unixMs: number): string =>
  new Date(unixMs).toLocaleDateString(undefined, { month: "short", day: "numeric" });

export const clock = (unixMs: number): string => new Date(unixMs).toLocaleTimeString(undefined, { timeStyle: "short" });

export const moment = (unixMs: number): string =>
  new Date(unixMs).toLocaleString(undefined, { dateStyle: "medium", timeStyle: "short" });

export function ago(unixMs: number): string {
  const ms = Date.now() - unixMs;
  if (ms < -MINUTE_MS || ms >= DAY_MS) return moment(unixMs);
  if (ms < MINUTE_MS) return "just now";
  return ms < HOUR_MS ? `${Math.floor(ms / MINUTE_MS)} min ago` : `${Math.floor(ms / HOUR_MS)} h ago`;
}

/** The items of a list that was typed with commas. */
export const listIn = (text: string): string[] => text.split(",").flatMap((item) => item.trim() || []);
