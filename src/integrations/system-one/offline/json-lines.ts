import { lostLetters } from "../../../storage/files/encoding.ts";
import { streamLines } from "../../../storage/files/text-file.ts";
import { causeOf, orUndefined, StrettoError } from "../../../util/errors.ts";

/** Streams a JSON Lines file. `value` is undefined for a line that is not JSON. `what` names the file in errors. */
export async function* readJsonLines(
  path: string,
  what: string,
  warn: (text: string) => void,
): AsyncGenerator<{ value: unknown; line: number }> {
  try {
    for await (const { text, number } of streamLines(path, () => warn(lostLetters(path))))
      yield { value: orUndefined(() => JSON.parse(text)), line: number };
  } catch (error) {
    throw new StrettoError(`cannot read ${what} ${path}: ${causeOf(error)}`, "Check the path, and that it is whole.");
  }
}
