// The flags that commands of several groups share. Those that the proxy has too are in its own table.
import { expandPath } from "../../storage/files/home.ts";
import { choice, type Flag, flag, type Reader, text, toggle } from "../../util/flag.ts";

/** A shell leaves the `~` of `--out=~/x` alone. Other paths stay as they were typed, for the messages. */
export const path = (value: string): string => (value.startsWith("~") ? expandPath(value) : text(value));
export const paths: Reader<string[]> = (value, earlier = []) => [...earlier, path(value)];

export const json = toggle("print the report as JSON");

/** For a command that changes or deletes the user's files. */
export const CHANGE_FLAGS = {
  yes: { ...toggle("do it without asking"), alias: "-y" },
  dryRun: toggle("show what would be done, and do nothing"),
  json,
};

export const outFile = (what: string, byDefault: string): Flag<string> =>
  flag("FILE", path, `where to write ${what} (default: ${byDefault})`);

export const format = <const Format extends string>(...others: Format[]) => ({
  ...choice<Format | "text">(["text", ...others], "how to write the report"),
  fallback: "text" as const,
});
