import { inspect } from "node:util";
import { CommanderError } from "commander";
import { causeOf, errorCode, StrettoError } from "../../util/errors.ts";
import { takeFlag } from "../../util/flag.ts";
import { closest } from "../../util/spelling.ts";
import { type CommandSpec, parserOf } from "./command.ts";
import { EXIT_ERROR } from "./exit.ts";
import { endProgress, note } from "./output.ts";

const BUILT_IN_FLAGS = ["-h", "--help", "-V", "--version"];

/** Runs a command line, says why if it fails, and sets the exit code. */
export async function runProgram(program: CommandSpec, argv: string[]): Promise<void> {
  const fail = (error: unknown) => {
    note(`${program.name}: ${error instanceof StrettoError ? error.message : `this is a bug. ${inspect(error)}`}`);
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
  await parseAndRun(program, argv).catch(fail);
  endProgress();
}

export async function parseAndRun(program: CommandSpec, argv: string[]): Promise<void> {
  const command = checkWords(program, argv.includes("--") ? argv.slice(0, argv.indexOf("--")) : argv, program.name);
  try {
    await parserOf(program).parseAsync(argv, { from: "user" });
  } catch (error) {
    if (!(error instanceof CommanderError)) throw error;
    if (error.exitCode === 0) return;
    if (error.code === "commander.help") process.exitCode = EXIT_ERROR;
    else throw new StrettoError(error.message.replace(/^error: |\.$| <value>/g, ""), `See ${command} --help.`);
  }
}

/**
 * Refuses a mistyped command or flag in the words that the proxy uses, and gives the command that was reached.
 * Commander alone would take `--out --json` for a file's name, and hide a typo behind a required flag's absence.
 */
function checkWords({ commands, flags = {} }: CommandSpec, words: string[], command: string): string {
  const [first, ...rest] = words;
  if (commands && first !== undefined && !first.startsWith("-")) {
    const chosen = commands.find(({ name }) => name === first);
    if (chosen) return checkWords(chosen, rest, `${command} ${first}`);
    const names = commands.map(({ name }) => name);
    const near = closest(first, names);
    throw new StrettoError(`unknown command "${first}"`, near ? `Did you mean ${near}?` : `See ${command} --help.`);
  }
  if (words.some((word) => BUILT_IN_FLAGS.includes(word))) return command;
  const left = [...words];
  for (let word = left.shift(); word !== undefined; word = left.shift()) {
    // As from a variable that is not set. It would stand for the current folder, or for every server's logs.
    if (word === "") throw new StrettoError("an argument is empty", `See ${command} --help.`);
    if (/^-./.test(word)) takeFlag(flags, word, left, command);
  }
  return command;
}
