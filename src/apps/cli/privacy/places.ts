import { Argument } from "commander";
import { dataLayout } from "../../../storage/files/home.ts";
import { EXIT_ERROR } from "../../terminal/exit.ts";
import { warn } from "../../terminal/output.ts";

export const PLACES_OPERAND = new Argument(
  "[PATH...]",
  "where to look (default: the data directory, and wherever a flag made stretto write)",
);

/** A file that could not be read or deleted may still hold data, so the command goes on but does not succeed. */
export function searching(paths: string[]) {
  const onWarning = (text: string) => {
    warn(text);
    process.exitCode = EXIT_ERROR;
  };
  return { layout: dataLayout(), paths, onWarning };
}
