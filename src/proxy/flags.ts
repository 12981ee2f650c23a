import { expandPath } from "../store/home.ts";

/** Reads a flag's value, given what the same flag held before. Throws what it wanted instead. */
type Reader<Value> = (text: string, earlier: Value | undefined) => Value;

export interface Flag<Value> {
  /** The placeholder in the help. A flag without one is a switch. */
  takes?: string;
  about: string;
  read: Reader<Value>;
}

export class BadValue extends Error {}

const flag = <Value>(takes: string, read: Reader<Value>, about: string): Flag<Value> => ({ takes, read, about });
const toggle = (about: string): Flag<boolean> => ({ read: () => true, about });

function text(value: string): string {
  if (value.trim() === "") throw new BadValue("a value that is not empty");
  return value;
}

const path: Reader<string> = (value) => expandPath(text(value));
const repeated: Reader<string[]> = (value, earlier = []) => [...earlier, text(value)];
const list: Reader<string[]> = (value, earlier = []) => [
  ...earlier,
  ...text(value)
    .trim()
    .split(/\s*,\s*/)
    .filter(Boolean),
];

function number(wanted: string, fits: (value: number) => boolean): Reader<number> {
  return (value) => {
    if (value.trim() === "" || !fits(Number(value))) throw new BadValue(wanted);
    return Number(value);
  };
}

/** The longest wait that a timer can hold. */
const MAX_TIMER_MS = 2 ** 31 - 1;
const share = number("a number from 0 to 1", (value) => value >= 0 && value <= 1);
const count = number("a whole number of 0 or more", (value) => Number.isSafeInteger(value) && value >= 0);
const days = number("a number of days, 0 or more", (value) => Number.isFinite(value) && value >= 0);
const milliseconds = number("a number of milliseconds, 0 or more", (value) => value >= 0 && value <= MAX_TIMER_MS);

function choice<const Choice extends string>(choices: Choice[], about: string): Flag<Choice> {
  const read = (value: string) => {
    const chosen = choices.find((name) => name === value);
    if (!chosen) throw new BadValue(`one of ${choices.join(", ")}`);
    return chosen;
  };
  return flag(choices.join("|"), read, about);
}

export const DEFAULT_FLOW_DEADLINE_MS = 2000;

const RECORDING = {
  record: flag("DIR", path, "write a log of each session to this folder"),
  context: flag("FILE", path, "read the conversation from this file; {session} stands for the host's session"),
  retainDays: flag("N", days, "delete our logs and cached answers once they are this old"),
  domain: flag("NAME", text, "the domain to note in the log"),
  agentModel: flag("NAME", text, "the agent's model to note in the log"),
  serverName: flag("NAME", text, "the server's name to note in the log"),
};

const HTTP = {
  upstream: flag("URL", text, "use this HTTP server in place of a command"),
  upstreamHeader: flag("NAME=ENV_VAR", repeated, "send it a header whose value is in that variable (repeatable)"),
  upstreamBearer: flag("ENV_VAR", text, "send it the token in that variable as a bearer token"),
  listen: flag("ADDR", text, "serve Streamable HTTP at this address in place of stdio"),
  listenTokenFile: flag("FILE", path, "require the bearer token in this file; needed beyond loopback"),
  listenIdle: flag("SECONDS", text, "end a session that has been idle for this long"),
};

const SERVING = {
  flow: flag("FILE", path, "make this flow's lookups and add them to the agent's results"),
  flowShadow: toggle("decide and log, but look nothing up and change no byte"),
  flowExplore: flag("EPSILON", share, "the chance of making an offered lookup that the rule would not"),
  flowHoldout: flag("SHARE", share, "the share of conversations that get no lookups, to measure the saving"),
  flowDecider: choice(["arbiter", "reach", "habit"], "default: arbiter if the flow has one, else reach"),
  flowThreshold: flag("P", share, "the chance from which a lookup is made (default: from the flow's costs)"),
  flowTools: flag("A,B", list, "look up only these of the flow's reads"),
  flowExclude: flag("GLOB", repeated, "never pass a path like this, nor a hidden or credential-like one (repeatable)"),
  flowLog: flag("FILE", path, "where decisions are logged (default: beside the session log)"),
  flowPerCall: flag("N", count, "the most lookups after one call (default: 12)"),
  flowPerSession: flag("N", count, "the most lookups in one conversation (default: 60)"),
  flowDeadline: flag(
    "MS",
    milliseconds,
    `how long a result may wait for lookups (default: ${DEFAULT_FLOW_DEADLINE_MS})`,
  ),
  flowMaxChars: flag("N", count, "the largest result, lookups included (default: by host, at most 30000)"),
  flowDelivery: choice(
    ["both", "text", "unstructured"],
    "both (default): in the text and in structuredContent; text: in the text only; unstructured: in the text, dropping structuredContent and outputSchema",
  ),
};

const CONFIRMING = {
  confirmJudge: choice(["log", "enforce"], "check that the user agreed to each write, and log or refuse it"),
  confirmThreshold: flag("P", share, "refuse a write below this chance of agreement (default: 0.5)"),
  confirmTools: flag("A,B", list, "judge only these tools (default: all but the known reads)"),
  confirmFail: choice(["open", "closed"], "without an answer, let the write through (default) or refuse it"),
  confirmLog: flag("FILE", path, "where judged writes are logged (default: beside the session log)"),
};

const ORACLE = {
  oracle: choice(["jev", "replay"], "ask the model (default), or answer only from the cache"),
  oracleCache: flag("DIR", path, "where answers are kept (default: ~/.stretto/oracle-cache)"),
  oracleOmit: flag("FIELDS", list, "leave these fields out of the state that is sent"),
};

/** Every flag of `stretto-proxy`, under its heading in the help. `flowPerCall` is written `--flow-per-call`. */
export const FLAG_GROUPS: Record<string, Record<string, Pick<Flag<unknown>, "takes" | "about">>> = {
  Record: RECORDING,
  "Serve a flow": SERVING,
  HTTP,
  "Confirm writes": CONFIRMING,
  "The System-One model": ORACLE,
};

export const FLAGS = { ...RECORDING, ...HTTP, ...SERVING, ...CONFIRMING, ...ORACLE };

export const flagName = (key: string): string => `--${key.replace(/[A-Z]/g, (letter) => `-${letter.toLowerCase()}`)}`;
