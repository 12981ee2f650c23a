import { readdirSync, statSync } from "node:fs";
import { dataLayout } from "../../../storage/files/home.ts";
import { closest } from "../../../util/spelling.ts";

/** The question to ask of a name that has no sessions, when one that has some is spelled nearly the same. */
export function didYouMean(name: string): string | undefined {
  const { logsRoot } = dataLayout();
  const recorded = statSync(logsRoot, { throwIfNoEntry: false })?.isDirectory() ? readdirSync(logsRoot) : [];
  const near = recorded.includes(name) ? undefined : closest(name, recorded);
  return near && `Did you mean ${near}?`;
}
