// What every command that reads sessions shares: its operand and its flags.

import { Argument } from "commander";
import { text } from "../../../util/flag.ts";
import { commandWith } from "../../terminal/command.ts";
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
