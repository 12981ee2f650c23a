import { flag, type Given, repeated, text, toggle } from "../../util/flag.ts";
import type { CommandSpec } from "../terminal/command.ts";

export const DEFAULT_ADDRESS = "127.0.0.1:7470";

const FLAGS = {
  listen: flag("ADDR", text, `the address to serve at (default: ${DEFAULT_ADDRESS}, or a free port if that is taken)`),
  allowHost: flag("NAME...", repeated, "further names by which browsers may reach it"),
  readOnly: toggle("turn every change off"),
  demo: toggle("show a temporary data directory, filled by running the demo"),
};

export type ConsoleFlags = Given<typeof FLAGS>;

export const CONSOLE_COMMAND: CommandSpec = {
  name: "stretto-console",
  summary: "see in a browser what agents do, why each lookup was made, and what it saved",
  details: "It shows the data directory: STRETTO_HOME, or else ~/.stretto.",
  flags: FLAGS,
  examples: ["stretto-console", "stretto-console --demo"],
};
