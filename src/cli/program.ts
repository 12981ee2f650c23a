import { Command, CommanderError } from "commander";
import { errorCode, StrettoError } from "../base/errors.ts";
import { VERSION } from "../base/version.ts";
import { learningCommands } from "./learning/index.ts";
import { oracleCommands } from "./oracle/index.ts";
import { note } from "./output.ts";
import { privacyCommands } from "./privacy/index.ts";
import { rolloutCommands } from "./rollout/index.ts";
import { setupCommands } from "./setup/index.ts";

/** 1 is kept for a check that found something, so that scripts can tell a finding from a failure. */
const EXIT_ERROR = 2;

const GROUPS = {
  "Set up:": setupCommands,
  "Learn:": learningCommands,
  "Review and roll out:": rolloutCommands,
  "Keep less:": privacyCommands,
  "Ask the System-One model:": oracleCommands,
};

export function buildProgram(): Command {
  const program = new Command("stretto")
    .description("Learn the reads that an agent predictably makes, and serve them inside its tool results.")
    .version(VERSION)
    .enablePositionalOptions();
  for (const [heading, commands] of Object.entries(GROUPS)) {
    for (const command of commands) program.addCommand(command().helpGroup(heading));
  }
  throwInsteadOfExiting(program);
  return program;
}

function throwInsteadOfExiting(command: Command): void {
  command.exitOverride().commands.forEach(throwInsteadOfExiting);
}

export async function main(argv: string[]): Promise<void> {
  process.stdout.on("error", (error) => {
    if (errorCode(error) !== "EPIPE") throw error;
    process.exit();
  });
  try {
    await buildProgram().parseAsync(argv, { from: "user" });
  } catch (error) {
    if (error instanceof StrettoError) note(`stretto: ${error.message}`);
    else if (!(error instanceof CommanderError)) console.error(error);
    process.exitCode = error instanceof CommanderError && error.exitCode === 0 ? 0 : EXIT_ERROR;
  }
}
