// The flags that commands of several groups share. Those that the proxy has too are in its own table.
import { Option } from "commander";
import { expandPath } from "../../../storage/files/home.ts";
import { type Reader, text } from "../../../util/flag.ts";
import { commandWith } from "../../terminal/command.ts";

/** A shell leaves the `~` of `--out=~/x` alone. Other paths stay as they were typed, for the messages. */
export const path = (value: string): string => (value.startsWith("~") ? expandPath(value) : text(value));
export const paths: Reader<string[]> = (value, earlier = []) => [...earlier, path(value)];

export const JSON_FLAG = commandWith().option("--json", "print the report as JSON");
export const DRY_RUN_FLAG = commandWith().option("--dry-run", "show what would be done, and do nothing");

/** For a command that changes or deletes the user's files. */
export const CHANGE_FLAGS = commandWith(DRY_RUN_FLAG, JSON_FLAG).option("-y, --yes", "do it without asking");

export const outFile = (what: string, byDefault: string) =>
  new Option("--out <FILE>", `where to write ${what} (default: ${byDefault})`).argParser(path);
