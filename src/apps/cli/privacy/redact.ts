import { learnFlow } from "../../../core/learn/learn.ts";
import { expandPath } from "../../../storage/files/home.ts";
import { StrettoError } from "../../../util/errors.ts";
import { flag, type Given, list, text, toggle, wholeNumber } from "../../../util/flag.ts";
import { redact } from "../../../workflows/redact/run.ts";
import type { Teacher } from "../../../workflows/redact/verify.ts";
import type { Definition } from "../../terminal/command.ts";
import { EXIT_FINDING, interruptible } from "../../terminal/exit.ts";
import { report, warn } from "../../terminal/output.ts";
import { json, path } from "../flags.ts";
import { INPUT_FLAGS, SERVER_OPERAND, sessionPaths } from "../inputs.ts";
import { LEARN_FLAGS, readTraining, showingProgress } from "../learning/learn-flags.ts";
import { redactionInWords } from "./redact-text.ts";

const DEFAULT_KEEP_SHARED = 3;
const MIN_SALT_CHARS = 16;
const MAKE_SALT = 'export STRETTO_REDACT_SALT="$(openssl rand -hex 16)"';

const FLAGS = {
  ...INPUT_FLAGS,
  out: { ...flag("DIR", path, "the folder for the copy"), required: true },
  keepShared: {
    ...flag("N", wholeNumber(1), "keep a value that N or more sessions hold"),
    fallback: DEFAULT_KEEP_SHARED,
  },
  hashField: flag("A,B", list, "hash these fields' values, and each word of them, however common"),
  countBy: flag("FIELD", text, "count people, not sessions: those that share a value of FIELD count once"),
  verify: toggle("exit with 1 if the copy teaches another flow, or still holds a hashed value"),
  json,
  reads: { ...LEARN_FLAGS.reads, heading: "With --verify" },
};
type Flags = Given<typeof FLAGS>;

export const command: Definition = {
  details: `It needs a secret salt in STRETTO_REDACT_SALT, of ${MIN_SALT_CHARS} characters or more.`,
  operands: [SERVER_OPERAND],
  flags: FLAGS,
  run,
};

async function run(name: string | undefined, flags: Flags): Promise<void> {
  const { keepShared, hashField: hashFields = [], countBy, tools, server } = flags;
  const out = expandPath(flags.out);
  const redaction = await redact({
    salt: salt(),
    paths: sessionPaths(name, flags),
    out,
    rules: { keepShared, hashFields, countBy },
    tools,
    server,
    teach: flags.verify ? teacher(flags) : undefined,
    whileWriting: (write) => interruptible(write, `Interrupted. The files in ${out} are whole, and some are missing.`),
    onWarning: warn,
  });
  report(flags, redaction, redactionInWords);
  if (redaction.verification?.passed === false) process.exitCode = EXIT_FINDING;
}

function teacher({ tools, reads, server }: Flags): Teacher {
  return async (sessions, side) => {
    // The copy holds one server's calls already.
    const picked = side === "the originals" ? server : undefined;
    const { sample, options } = await readTraining(undefined, { sessions, tools, reads, server: picked });
    return learnFlow(sample, showingProgress(`Learning from ${side}`, options)).flow;
  };
}

function salt(): string {
  const given = process.env.STRETTO_REDACT_SALT ?? "";
  if (given.trim().length >= MIN_SALT_CHARS) return given;
  throw new StrettoError(
    `cannot redact: STRETTO_REDACT_SALT ${given ? `is shorter than ${MIN_SALT_CHARS} characters` : "is not set"}`,
    `Make a salt, and keep it secret:\n  ${MAKE_SALT}`,
  );
}
