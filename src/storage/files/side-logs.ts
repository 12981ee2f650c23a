/** A side log lies beside its session log, and has one of these endings in place of `.jsonl`. Either may be gzipped. */
export const SIDE_LOG_ENDINGS = { flow: ".flow.jsonl", confirm: ".confirm.jsonl" };

export const sideLogEnding = (path: string): string | undefined =>
  Object.values(SIDE_LOG_ENDINGS).find((ending) => path.endsWith(ending) || path.endsWith(`${ending}.gz`));

export const isSideLog = (path: string): boolean => sideLogEnding(path) !== undefined;

/** The path of the session log that a side log belongs to. Any other path stays as it is. */
export const sessionLogOf = (path: string): string =>
  isSideLog(path) ? path.replace(/\.\w+(?=\.jsonl(?:\.gz)?$)/, "") : path;
