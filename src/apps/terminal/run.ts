import { inspect } from "node:util";
import { CommanderError, type CommandUnknownOpts } from "commander";
import { causeOf, errorCode, StrettoError } from "../../util/errors.ts";
import { EXIT_ERROR } from "./exit.ts";
import { endProgress, note } from "./output.ts";

export function runProgram(program: CommandUnknownOpts, argv: string[]): Promise<void> {
  return runMain(program.name(), () => program.parseAsync(argv, { from: "user" }));
}

/** Runs a program's work, says why if it fails, and sets the exit code. */
export async function runMain(name: string, work: () => Promise<unknown>): Promise<void> {
  const fail = (error: unknown) => {
    note(`${name}: ${error instanceof StrettoError ? error.message : `this is a bug. ${inspect(error)}`}`);
    process.exitCode = EXIT_ERROR;
  };
  // Node's own status for a crash is 1, which would read as a finding.
  process.on("uncaughtException", (error) => {
    fail(error);
    process.exit();
  });
  // A reader that has left, such as `head`, must not stop a change halfway or alter the exit code.
  process.stderr.on("error", () => {});
  process.stdout.on("error", (error) => {
    if (errorCode(error) !== "EPIPE") fail(new StrettoError(`cannot write the output: ${causeOf(error)}`));
  });
  await work().catch((error) => {
    // Commander throws its own error once it has printed the help or the version.
    if (!(error instanceof CommanderError)) fail(error);
    else if (error.exitCode !== 0) process.exitCode = EXIT_ERROR;
  });
  endProgress();
}
