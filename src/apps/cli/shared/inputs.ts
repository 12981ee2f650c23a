// What every command that reads sessions shares: its flags, and what they stand for.

import { Argument } from "commander";
import { dataLayout } from "../../../storage/files/home.ts";
import { text } from "../../../util/flag.ts";
import { commandWith } from "../../terminal/command.ts";
import { note, showProgress, warn } from "../../terminal/output.ts";
import { path, paths as pathList } from "./flags.ts";

export const SERVER_OPERAND = new Argument("[NAME]", "a wrapped server, which stands for its sessions and its flow");

export const INPUT_FLAGS = commandWith()
  .option(
    "--sessions <PATH...>",
    "files or folders of session logs, transcripts, traces or benchmark results",
    pathList,
  )
  .option("--tools <FILE>", "a tools/list result, where the sessions hold none", path)
  .option("--server <NAME>", "in transcripts that hold several MCP servers' calls, the server to read", text);

/** A workflow's input, which reports on the terminal. Most of its options have the names of their flags. */
export function inputOf<Flags>(name: string | undefined, flags: Flags) {
  return { ...flags, name, layout: dataLayout(), onWarning: warn, onNote: note, onProgress: showProgress };
}
