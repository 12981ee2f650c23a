import { causeOf } from "../../util/errors.ts";
import { refuseNewer } from "../../util/format-versions.ts";

/** Each of our formats but the flow states its version in its first key. */
const STATED_VERSION = /^\s*\{\s*"(stretto_\w+)"\s*:\s*(\d+)/;

/**
 * What to say of a file that a later release wrote, going by the start of its text. Undefined for any other file.
 * It is for code that must leave such a file alone and carry on. `what` names the file.
 */
export function newerNotice(head: string, what: string): string | undefined {
  const [, key = "", version] = STATED_VERSION.exec(head) ?? [];
  try {
    refuseNewer({ [key]: Number(version) }, what);
    return undefined;
  } catch (error) {
    return causeOf(error);
  }
}
