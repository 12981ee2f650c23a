// How all three programs declare a flag and read its value. The proxy loads this at start, so it imports little.
import { StrettoError } from "./errors.ts";
import { closest } from "./spelling.ts";

/** Reads a flag's value, given what the same flag held before. Throws a `BadValue` with what it wanted instead. */
export type Reader<Value> = (text: string, earlier: Value | undefined) => Value;

export class BadValue extends Error {}

export interface Flag<Value> {
  /** The value's placeholder: `N`, `PATH...` for several, `[FILE]` if it may be left out. A switch has none. */
  takes?: string;
  about: string;
  read(text: string, earlier: Value | undefined): Value;
  choices?: readonly string[];
  /** Another spelling, with its dashes. */
  alias?: string;
  /** The value when the flag is not given. */
  fallback?: Value;
  required?: boolean;
  /** The keys of the flags that cannot be given with this one. */
  conflicts?: string[];
  /** Where it stands in the help. */
  heading?: string;
}

/** Flags by key. `flowPerCall` is written `--flow-per-call`. */
export type FlagTable = Record<string, Flag<unknown>>;

type Certain = { fallback: unknown } | { required: boolean };

/** The values that a command line gives a table of flags. */
export type Given<Table extends FlagTable> = { [Key in keyof Table]?: ReturnType<Table[Key]["read"]> } & {
  [Key in keyof Table as Table[Key] extends Certain ? Key : never]: ReturnType<Table[Key]["read"]>;
};

export const flagName = (key: string): string => `--${key.replace(/[A-Z]/g, (letter) => `-${letter.toLowerCase()}`)}`;

export const flag = <Value>(takes: string, read: Reader<Value>, about: string): Flag<Value> => ({ takes, read, about });

export const toggle = (about: string): Flag<boolean> => ({ read: () => true, about });

export function choice<const Choice extends string>(choices: readonly Choice[], about: string): Flag<Choice> {
  const read = (value: string) => {
    const chosen = choices.find((name) => name === value);
    if (!chosen) throw new BadValue(`one of ${choices.join(", ")}`);
    return chosen;
  };
  return { ...flag(choices.join("|"), read, about), choices };
}

/** The same flags, under a heading in the help. */
export function under<Table extends FlagTable>(heading: string, flags: Table): Table {
  return { ...flags, ...Object.fromEntries(Object.entries(flags).map(([key, flag]) => [key, { ...flag, heading }])) };
}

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

export function readValue<Value>(key: string, flag: Flag<Value>, value: string, earlier: Value | undefined): Value {
  try {
    return flag.read(value, earlier);
  } catch (error) {
    if (!(error instanceof BadValue)) throw error;
    throw new StrettoError(`${flagName(key)} cannot be "${value}"`, `Give ${error.message}.`);
  }
}

export interface TakenFlag<Key> {
  key: Key;
  /** Empty for a switch, and where a value that may be left out was. */
  value: string;
}

/**
 * Finds the flag that `word` names, and its value: after `=`, or else taken off the front of `rest`.
 * `command` is what the user typed before the flags, for the messages.
 */
export function takeFlag<Key extends string>(
  flags: Record<Key, Flag<unknown>>,
  word: string,
  rest: string[],
  command: string,
): TakenFlag<Key> {
  const [name = word, inline] = word.split(/=(.*)/s);
  const keys = Object.keys(flags).filter((key): key is Key => key in flags);
  const key = keys.find((key) => flagName(key) === name || flags[key].alias === name);
  const seeHelp = `See ${command} --help.`;
  if (key === undefined) {
    const near = closest(name, [...keys.map(flagName), "--help", ...(command.includes(" ") ? [] : ["--version"])]);
    throw new StrettoError(`unknown option ${name}`, near ? `Did you mean ${near}?` : seeHelp);
  }
  const { takes } = flags[key];
  if (!takes && inline !== undefined) throw new StrettoError(`${name} takes no value`, seeHelp);
  if (!takes) return { key, value: "" };
  const value = inline ?? (rest[0]?.startsWith("--") ? undefined : rest.shift());
  if (value !== undefined || takes.startsWith("[")) return { key, value: value ?? "" };
  throw new StrettoError(`${name} needs a value`, `Write ${name} ${takes}.`);
}
