import { StrettoError } from "../base/errors.ts";
import { closest } from "../base/spelling.ts";
import { expandPath } from "../store/home.ts";
import { BadValue, FLAGS, type Flag, flagName } from "./flags.ts";

type Key = keyof typeof FLAGS;
type Values = { [K in Key]: ReturnType<(typeof FLAGS)[K]["read"]> };

/** The flags that were given, with paths made absolute, and the server's command (empty with `--upstream`). */
export type Options = Partial<Values> & { command: string[] };

const TABLE: { [K in Key]: Flag<Values[K]> } = FLAGS;
const KEYS = Object.keys(FLAGS).filter((key): key is Key => key in FLAGS);
const SEE_HELP = "See stretto-proxy --help.";

/** Flags that would silently do nothing without the flag that their name starts with. */
const LEADERS: [prefix: string, leader: Key][] = [
  ["flow", "flow"],
  ["upstream", "upstream"],
  ["listen", "listen"],
  ["confirm", "confirmJudge"],
];

/** Reads the arguments of `stretto-proxy`, touching nothing. Throws a `StrettoError` on bad usage. */
export function parseProxyArgs(argv: string[]): Options {
  const values: Partial<Values> = {};
  const words = [...argv];
  for (let word = words.shift(); word !== undefined && word !== "--"; word = words.shift()) {
    const [name = word, inline] = word.split(/=(.*)/s);
    const key = KEYS.find((candidate) => flagName(candidate) === name) ?? refuseUnknown(name);
    const { takes } = FLAGS[key];
    if (!takes && inline !== undefined) throw new StrettoError(`${name} takes no value`, SEE_HELP);
    const value = takes ? (inline ?? (words[0]?.startsWith("--") ? undefined : words.shift())) : "";
    if (value === undefined) throw new StrettoError(`${name} needs a value`, `Write ${name} ${takes}.`);
    readInto(values, key, value);
  }
  const [program] = words;
  if (program?.startsWith("~/")) words[0] = expandPath(program);
  return checked({ ...values, command: words });
}

function readInto<K extends Key>(values: Partial<Values>, key: K, text: string): void {
  try {
    values[key] = TABLE[key].read(text, values[key]);
  } catch (error) {
    if (!(error instanceof BadValue)) throw error;
    throw new StrettoError(`${flagName(key)} cannot be "${text}"`, `Give ${error.message}.`);
  }
}

function refuseUnknown(name: string): never {
  if (!name.startsWith("-")) {
    throw new StrettoError(`unexpected argument "${name}"`, "Put -- before the server's command.");
  }
  const near = closest(name, [...KEYS.map(flagName), "--help", "--version"]);
  throw new StrettoError(`unknown option ${name}`, near ? `Did you mean ${near}?` : SEE_HELP);
}

function checked(options: Options): Options {
  if (options.upstream === undefined && options.command.length === 0) {
    throw new StrettoError("no server was given", `Put its command after --, or use --upstream URL. ${SEE_HELP}`);
  }
  if (options.upstream !== undefined && options.command.length > 0) {
    throw new StrettoError("both --upstream and a command were given", "Give one of the two.");
  }
  for (const [prefix, leader] of LEADERS) {
    const stray = options[leader] === undefined && KEYS.find((key) => key.startsWith(prefix) && key in options);
    if (stray) {
      const wanted = `${flagName(leader)} ${FLAGS[leader].takes}`;
      throw new StrettoError(`${flagName(stray)} does nothing without ${flagName(leader)}`, `Add ${wanted}.`);
    }
  }
  return options;
}
