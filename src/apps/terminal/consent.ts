import { createInterface } from "node:readline";
import { StrettoError } from "../../util/errors.ts";
import { note } from "./output.ts";

/** Asks on stderr, unless `--yes` has answered already. Anything but a yes is a no. */
export async function consent(
  question: string,
  { yes }: { yes?: boolean },
  declined = "Nothing was changed.",
): Promise<boolean> {
  if (yes) return true;
  note(`${question} [y/N] `, "");
  let answer: string | undefined;
  const lines = createInterface({ input: process.stdin });
  for await (answer of lines) break;
  lines.close();
  // A terminal may be asked again, but an open pipe would keep the program from ending.
  if (!process.stdin.isTTY) process.stdin.destroy();
  if (!process.stdin.isTTY || answer === undefined) note("");
  if (answer === undefined)
    throw new StrettoError("nothing was changed, as there was no answer", "Add --yes to agree.");
  const agreed = /^y(?:es)?$/i.test(answer.trim());
  if (!agreed) note(declined);
  return agreed;
}
