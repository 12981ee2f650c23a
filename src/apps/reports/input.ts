import { dataLayout } from "../../storage/files/home.ts";
import { note, showProgress, warn } from "../terminal/output.ts";

/** A workflow's input, which reports on the terminal. Most of its options have the names of their flags. */
export function inputOf<Flags>(name: string | undefined, flags: Flags) {
  return { ...flags, name, layout: dataLayout(), onWarning: warn, onNote: note, onProgress: showProgress };
}
