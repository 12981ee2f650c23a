/** "1 session", "3 sessions". */
export function plural(count: number, noun: string, nouns = `${noun}s`): string {
  return `${count.toLocaleString("en-US")} ${count === 1 ? noun : nouns}`;
}

/** A share from 0 to 1, as "23.6%". */
export function percent(share: number, digits = 1): string {
  return `${(100 * share).toFixed(digits)}%`;
}

/** Orders strings by code unit, so that output does not depend on the machine's locale. */
export function byText(a: string, b: string): number {
  return a < b ? -1 : a > b ? 1 : 0;
}

// Control codes other than tab and newline, and the marks that reorder text on screen.
const UNPRINTABLE = /[^\P{Cc}\t\n]|[\u202a-\u202e\u2066-\u2069]/gu;

/** Spells out control codes, so that recorded text cannot steer a terminal. */
export function printable(text: string): string {
  return text.replace(UNPRINTABLE, (code) => `\\u${code.charCodeAt(0).toString(16).padStart(4, "0")}`);
}

/** One argument as a POSIX shell must be given it, for commands that we print for people to copy. */
export function shellWord(word: string): string {
  return /^[\w@%+=:,./-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`;
}

/** A time as `YYYYMMDDTHHMMSS.mmmZ`, which suits a file's name and sorts by age. */
export const timeStamp = (unixMs: number): string => new Date(unixMs).toISOString().replace(/[-:]/g, "");
