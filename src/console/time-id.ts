let lastUnixMs = 0;

/** The time as `YYYYMMDDTHHMMSS.mmmZ`, which sorts by age. No two are the same. */
export function newTimeId(): string {
  lastUnixMs = Math.max(lastUnixMs + 1, Date.now());
  return new Date(lastUnixMs).toISOString().replace(/[-:]/g, "");
}

export function timeOfId(id: string): number | undefined {
  return Date.parse(id.replace(/^(\d{4})(\d\d)(\d\d)T(\d\d)(\d\d)/, "$1-$2-$3T$4:$5:")) || undefined;
}
