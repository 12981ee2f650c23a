import { MAX_DEPTH_LEVELS } from "../json/depth.ts";
import { ExactNumber, type Json, type JsonObject } from "../json/json.ts";
import { isBracketed } from "./brackets.ts";
import { readLiteral } from "./documents.ts";
import { TooDeep } from "./format.ts";
import { MAX_INNER_CHARS, MAX_INNER_DOCUMENTS, MAX_VIEW_VALUES } from "./limits.ts";

const MAY_OPEN = /^\s{0,80}[[{`]/;
const FENCED = /^```\w{0,20}\n(.*)\n```$/s;

/**
 * A tree as a view: cut to the limits, and with each string that holds a document replaced by that document.
 * Every other string is given to `onText`. The tree is not changed, and is copied only where the view differs.
 */
export function viewOfTree(tree: Json, onText?: (text: string) => void): Json {
  let valuesLeft = MAX_VIEW_VALUES;
  let documentsLeft = MAX_INNER_DOCUMENTS;
  let charsLeft = MAX_INNER_CHARS;

  function visit(value: Json, depth: number): Json {
    valuesLeft--;
    if (typeof value === "string") return visitString(value, depth);
    if (typeof value !== "object" || value === null || value instanceof ExactNumber) return value;
    if (depth > MAX_DEPTH_LEVELS) throw new TooDeep();
    return Array.isArray(value) ? visitList(value, depth) : visitObject(value, depth);
  }

  function visitString(text: string, depth: number): Json {
    const document = documentIn(text);
    if (document === undefined) {
      onText?.(text);
      return text;
    }
    valuesLeft++;
    return visit(document, depth);
  }

  function documentIn(text: string): Json | undefined {
    if (!MAY_OPEN.test(text) || documentsLeft <= 0 || text.length > charsLeft) return undefined;
    const trimmed = text.trim();
    const source = FENCED.exec(trimmed)?.[1]?.trim() ?? trimmed;
    documentsLeft--;
    const document = isBracketed(source) ? readLiteral(source)?.data : undefined;
    // What parses is paid for in values too. What does not is paid for only here, so at a higher price.
    charsLeft -= document === undefined ? 8 * text.length : text.length;
    return document;
  }

  function visitList(list: Json[], depth: number): Json[] {
    let copy: Json[] | undefined;
    for (let index = 0; index < list.length; index++) {
      if (valuesLeft <= 0) return copy ?? list.slice(0, index);
      const item = list[index] ?? null;
      const seen = visit(item, depth + 1);
      if (seen !== item) copy ??= list.slice(0, index);
      copy?.push(seen);
    }
    return copy ?? list;
  }

  function visitObject(object: JsonObject, depth: number): JsonObject {
    let copy: [string, Json][] | undefined;
    const keys = Object.keys(object);
    let index = 0;
    for (const key of keys) {
      if (valuesLeft <= 0) return Object.fromEntries(copy ?? entriesOf(object, keys.slice(0, index)));
      const member = object[key] ?? null;
      const seen = visit(member, depth + 1);
      if (seen !== member) copy ??= entriesOf(object, keys.slice(0, index));
      copy?.push([key, seen]);
      index++;
    }
    return copy ? Object.fromEntries(copy) : object;
  }

  return visit(tree, 1);
}

function entriesOf(object: JsonObject, keys: string[]): [string, Json][] {
  return keys.map((key) => [key, object[key] ?? null]);
}
