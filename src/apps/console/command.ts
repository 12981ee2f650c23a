import { repeated, text } from "../../util/flag.ts";
import { asProgram, commandWith, type FlagsOf } from "../terminal/command.ts";

export const DEFAULT_ADDRESS = "127.0.0.1:7470";

const command = commandWith()
  .description("It shows the data directory: STRETTO_HOME, or else ~/.stretto.")
  .option(
    "--listen <ADDR>",
    `the address to serve at (default: ${DEFAULT_ADDRESS}, or a free port if that is taken)`,
    text,
  )
  .option("--allow-host <NAME...>", "further names by which browsers may reach it", repeated)
  .option("--read-only", "turn every change off")
  .option("--demo", "show a temporary data directory, filled by running the demo");

export type ConsoleFlags = FlagsOf<typeof command>;

export const CONSOLE_COMMAND = asProgram(command, {
  name: "stretto-console",
  summary: "see in a browser what agents do, why each lookup was made, and what it saved",
  examples: ["stretto-console", "stretto-console --demo"],
});
