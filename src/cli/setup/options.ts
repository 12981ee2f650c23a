// The flags that the set-up commands share.
import { type Command, Option } from "commander";
import { StrettoError } from "../../base/errors.ts";
import { HOST_IDS } from "../../hosts/host.ts";
import { type Flag, parseFlag } from "../../hosts/launch.ts";
import { numberBetween } from "../options.ts";

export const hostOption = (description: string): Option => new Option("--host <HOST>", description).choices(HOST_IDS);

export const yesOption = (): Option => new Option("-y, --yes", "make the change without asking");

export const timeoutOption = (): Option =>
  new Option("--timeout <SECONDS>", "how long to wait for each answer (default: 30)").argParser(
    numberBetween(0.1, 3600),
  );

export function repeated(value: string, earlier: string[] = []): string[] {
  return [...earlier, value];
}

/** Adds `[SERVER...]`, `--host` and `--config`. */
export function withSelection(command: Command): Command {
  return command
    .argument("[SERVER...]", "the servers, by their names in the config (default: all)")
    .addOption(hostOption("only this host's configs (default: every host's)"))
    .option("--config <FILE>", "this config file, wherever it is");
}

/** Adds the flags of a `ModeChange`, but for those that take something away. */
export function withMode(command: Command): Command {
  const flags = (text: string, earlier: Flag[] = []) => [...earlier, parseFlag(text)];
  return command
    .option("--flow [FILE]", "serve this flow; without FILE, the one last learned for the server")
    .option("--shadow", "with a flow: decide and log, but look nothing up")
    .addOption(
      new Option("--holdout <SHARE>", "give this share of conversations no lookups, to measure the saving")
        .argParser(numberBetween(0, 1))
        .conflicts("shadow"),
    )
    .option("--set <FLAG=VALUE>", "give stretto-proxy any of its flags, as in retain-days=30 (repeatable)", flags);
}

export interface AddressOptions {
  upstream?: string;
  upstreamHeader?: string[];
}

/** Adds `-- COMMAND...`, `--upstream` and `--upstream-header`. */
export function withAddress(command: Command): Command {
  return command
    .usage("[options] (-- COMMAND... | --upstream URL)")
    .argument("[COMMAND...]", "the server's command, after --")
    .option("--upstream <URL>", "an HTTP server, in place of a command")
    .option(
      "--upstream-header <NAME=ENV_VAR>",
      "send it a header whose value is in that variable (repeatable)",
      repeated,
    );
}

export function checkAddress(command: string[], { upstream, upstreamHeader }: AddressOptions): void {
  if (upstream === undefined && command.length === 0) {
    throw new StrettoError("no server was given", "Put its command after --, or use --upstream URL.");
  }
  if (command.length > 0 && (upstream !== undefined || upstreamHeader)) {
    throw new StrettoError("both --upstream and a command were given", "Give one of the two.");
  }
}
