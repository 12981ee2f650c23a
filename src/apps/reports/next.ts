import { shellWord } from "../../util/text.ts";
import { note } from "../terminal/output.ts";

/** Stands in a next step for a server whose name is not known. */
export const SOME_SERVER = "NAME";

/** A `stretto` command line. Words that are undefined are left out. */
export function commandLine(...words: (string | undefined)[]): string {
  return ["stretto", ...words.flatMap((word) => (word === undefined ? [] : shellWord(word)))].join(" ");
}

/** Names the step that follows, on stderr so that a report can be piped. */
export function nextStep(flags: { json?: boolean }, what: string, command: string): void {
  if (!flags.json) note(`\n${nextInWords(what, command)}`);
}

export function nextInWords(what: string, command: string): string {
  const legend = command.split(" ").includes(SOME_SERVER)
    ? `\n${SOME_SERVER} is the server's name in your host's config.`
    : "";
  return `Next, ${what}: ${command}${legend}`;
}
