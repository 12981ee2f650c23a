import { Command } from "commander";
import { StrettoError } from "../../base/errors.ts";
import { expandPath } from "../../store/home.ts";
import { type InputOptions, sessionPaths, withInputs } from "../inputs.ts";
import { commaList, jsonOption, wholeNumber, withExamples } from "../options.ts";
import { report } from "../output.ts";

const DEFAULT_KEEP_SHARED = 3;
const MIN_SALT_CHARS = 16;
const MAKE_SALT = 'export STRETTO_REDACT_SALT="$(openssl rand -hex 16)"';

interface Options extends InputOptions {
  out: string;
  keepShared: number;
  hashField?: string[];
  countBy?: string;
  verify?: boolean;
  reads?: string[];
  json?: boolean;
}

export function redactCommand(): Command {
  const command = withInputs(new Command("redact"))
    .description("Write a pseudonymized copy of sessions, which teaches the same flow")
    .requiredOption("--out <DIR>", "the folder for the copy")
    .option("--keep-shared <N>", "keep a value that N or more sessions hold", wholeNumber(1), DEFAULT_KEEP_SHARED)
    .option("--hash-field <A,B>", "hash these fields' values, and each word of them, however common", commaList)
    .option("--count-by <FIELD>", "count people, not sessions: those that share a value of FIELD count once")
    .option("--verify", "exit 1 if the copy teaches another flow, or still holds a hashed value")
    .option("--reads <A,B>", "for --verify: tools that you vouch only read, where the server marks nothing", commaList)
    .addOption(jsonOption())
    .action(run);
  return withExamples(
    command,
    MAKE_SALT,
    "stretto redact --sessions ~/.stretto/logs --out copy --count-by customer_id --hash-field name,address --verify",
  );
}

async function run(name: string | undefined, options: Options): Promise<void> {
  const { out, keepShared, hashField: hashFields = [], countBy } = options;
  const rules = { keepShared, hashFields, countBy };
  const request = { ...options, salt: salt(), paths: sessionPaths(name, options), out: expandPath(out), rules };
  const [{ redact }, { inWords }] = await Promise.all([import("./redaction/run.ts"), import("./redaction/report.ts")]);
  const redaction = await redact(request);
  report(options, redaction, inWords);
  if (redaction.verification?.passed === false) process.exitCode = 1;
}

function salt(): string {
  const given = process.env.STRETTO_REDACT_SALT ?? "";
  if (given.trim().length >= MIN_SALT_CHARS) return given;
  throw new StrettoError(
    `cannot redact: STRETTO_REDACT_SALT ${given ? `is shorter than ${MIN_SALT_CHARS} characters` : "is not set"}`,
    `Make a salt, and keep it secret:\n  ${MAKE_SALT}`,
  );
}
