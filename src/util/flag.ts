// The parsers of flags' values, and the usage errors, that all three programs share.
// The proxy loads this at start, so it imports little.
import { StrettoError } from "./errors.ts";
import { closest } from "./spelling.ts";

/** Reads a flag's value, given what the same flag held before. Throws a `BadValue` with what it wanted instead. */
export type Reader<Value> = (text: string, earlier: Value | undefined) => Value;

export class BadValue extends Error {
  /** Commander reports an error with this code as bad usage. */
  readonly code = "commander.invalidArgument";

  constructor(wanted: string) {
    super(`Give ${wanted}.`);
  }
}

/** `flowPerCall` is written `--flow-per-call`. */
export const flagName = (key: string): string => `--${key.replace(/[A-Z]/g, (letter) => `-${letter.toLowerCase()}`)}`;

export function text(value: string): string {
  if (value.trim() === "") throw new BadValue("a value that is not empty");
  return value;
}

export const repeated: Reader<string[]> = (value, earlier = []) => [...earlier, text(value)];

/** Reads `A,B`. A repeated flag adds to the list. */
export const list: Reader<string[]> = (value, earlier = []) => {
  const items = value.split(",").flatMap((item) => item.trim() || []);
  if (items.length === 0) throw new BadValue("one name or more, as A,B");
  return [...earlier, ...items];
};

export function number(wanted: string, fits: (value: number) => boolean): Reader<number> {
  return (value) => {
    if (value.trim() === "" || !Number.isFinite(Number(value)) || !fits(Number(value))) throw new BadValue(wanted);
    return Number(value);
  };
}

export const share = number("a number from 0 to 1", (value) => value >= 0 && value <= 1);
export const amount = number("a number of 0 or more", (value) => value >= 0);
export const days = number("a number of days, 0 or more", (value) => value >= 0);
export const wholeNumber = (least: number): Reader<number> =>
  number(`a whole number of ${least} or more`, (value) => Number.isSafeInteger(value) && value >= least);

export function missingValue(name: string, placeholder: string): StrettoError {
  return new StrettoError(`${name} needs a value`, `Write ${name} ${placeholder}.`);
}

/** The error for a word that is none of `command`'s flags, or that gives a value to a switch. */
export function unknownFlag(word: string, known: string[], command: string): StrettoError {
  const [name = word] = word.split("=");
  const seeHelp = `See ${command} --help.`;
  if (known.includes(name)) return new StrettoError(`${name} takes no value`, seeHelp);
  const near = closest(name, known);
  return new StrettoError(`unknown option ${name}`, near ? `Did you mean ${near}?` : seeHelp);
}
