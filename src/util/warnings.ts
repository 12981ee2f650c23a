import { causeOf } from "./errors.ts";

const MAX_REMEMBERED_WARNINGS = 256;

/** Gives each warning once, for faults that may come back with every call. */
export function withoutRepeats(warn: (text: string) => void): (text: string) => void {
  const said = new Set<string>();
  return (text) => {
    if (said.has(text) || said.size >= MAX_REMEMBERED_WARNINGS) return;
    said.add(text);
    warn(text);
  };
}

/** Runs work that must never cost the agent a result. A fault in it becomes a warning, and gives undefined. */
export type Guard = <Result>(action: string, work: () => Result) => Result | undefined;

export function guardOf(warn: (text: string) => void): Guard {
  return (action, work) => {
    try {
      return work();
    } catch (error) {
      warn(`${action} failed: ${causeOf(error)}. The agent's own calls are not affected.`);
      return undefined;
    }
  };
}
