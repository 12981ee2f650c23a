import { orUndefined } from "../../util/errors.ts";
import { isJsonObject, type Json } from "./json.ts";

/** One step of a path: a named field, every item of a list, every value of a map, or every key of a map. */
export type PathStep = { field: string } | "[*]" | ".*" | ".*~";

/** A path such as `$.things[*].id`. Its root names a view of a result, or the call's `arguments`. */
export interface Path {
  root: string;
  steps: PathStep[];
}

/** A value that a path reached. */
export interface Match {
  value: Json;
  /** The index or key taken at each step. */
  trail: (string | number)[];
  /** The list item or map entry that holds the value; for a path without wildcards, the root. */
  record: Json;
  /** The record's key, when it is an entry of a map. */
  recordKey?: string;
}

const PLAIN_FIELD = /^[A-Za-z_][\w-]*$/;
const ROOT = /^(?:\$|[a-z]+)/;
const STEP = /\[\*\]|\.\*~|\.\*|\.([A-Za-z_][\w-]*)|\[("(?:[^"\\]|\\.)*")\]/y;

export function formatPath({ root, steps }: Path): string {
  const spell = (step: PathStep) => {
    if (typeof step === "string") return step;
    return PLAIN_FIELD.test(step.field) ? `.${step.field}` : `[${JSON.stringify(step.field)}]`;
  };
  return root + steps.map(spell).join("");
}

/** Returns undefined for text that is not a path. */
export function parsePath(text: string): Path | undefined {
  const root = ROOT.exec(text)?.[0];
  if (!root) return undefined;
  const steps: PathStep[] = [];
  STEP.lastIndex = root.length;
  while (STEP.lastIndex < text.length) {
    const [whole, plain, quoted] = STEP.exec(text) ?? [];
    if (!whole || steps.at(-1) === ".*~") return undefined;
    const field = plain ?? (quoted && orUndefined<string>(() => JSON.parse(quoted)));
    if (whole === "[*]" || whole === ".*" || whole === ".*~") steps.push(whole);
    else if (field === undefined) return undefined;
    else steps.push({ field });
  }
  return { root, steps };
}

export function hasWildcard({ steps }: Path): boolean {
  return steps.some((step) => typeof step === "string");
}

/** The first `limit` values at a path, in the document's order. */
export function select(root: Json | undefined, steps: PathStep[], limit: number): Match[] {
  let matches: Match[] = root === undefined ? [] : [{ value: root, trail: [], record: root }];
  for (const step of steps) {
    const next: Match[] = [];
    for (const match of matches) descend(match, step, next, limit);
    matches = next;
  }
  return matches;
}

function descend(match: Match, step: PathStep, into: Match[], limit: number): void {
  const { value, trail } = match;
  const room = limit - into.length;
  if (room <= 0) return;
  if (step === "[*]") {
    if (!Array.isArray(value)) return;
    for (const [index, item] of value.slice(0, room).entries()) {
      into.push({ value: item, trail: [...trail, index], record: item });
    }
  } else if (!isJsonObject(value)) {
    return;
  } else if (typeof step === "string") {
    for (const key of Object.keys(value).slice(0, room)) {
      const record = value[key] ?? null;
      into.push({ value: step === ".*~" ? key : record, trail: [...trail, key], record, recordKey: key });
    }
  } else if (Object.hasOwn(value, step.field)) {
    into.push({ ...match, value: value[step.field] ?? null, trail: [...trail, step.field] });
  }
}

/** How many leading steps two paths have in common. Values reached by both must agree on these to be one record's. */
export function sharedSteps(a: Path, b: Path): number {
  if (a.root !== b.root) return 0;
  const name = (step?: PathStep) => (typeof step === "object" ? `=${step.field}` : step?.replace("~", ""));
  const differs = a.steps.findIndex((step, i) => name(step) !== name(b.steps[i]));
  return differs === -1 ? a.steps.length : differs;
}
