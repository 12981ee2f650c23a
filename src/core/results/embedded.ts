import type { Json } from "../json/json.ts";
import { bracketed } from "./brackets.ts";
import type { DocumentFormat } from "./format.ts";
import { readJson } from "./json-text.ts";
import { MAX_INNER_DOCUMENTS, MAX_VIEW_VALUES } from "./limits.ts";
import { readPython } from "./python.ts";

// A bracket that starts a line or follows a colon, and is followed by what a value starts with.
const OPENING = /(?:^|[:：] ?)(?=\{\s{0,80}["'}]|\[\s{0,80}["'\d[\]{(-])/gm;
const MAX_UNCLOSED_BRACKETS = 4;
const LINE_END = /[ \t]*(?:\n|$)/y;

export const readLiteral: DocumentFormat = (text) => readJson(text) ?? readPython(text);

/** Documents among other text: JSON Lines, text blocks that each hold one, or one after a line of prose. */
export const readEmbedded: DocumentFormat = (text) => {
  const documents: Json[] = [];
  let rest = "";
  let restFrom = 0;
  let valuesLeft = MAX_VIEW_VALUES;
  const firstBreak = text.indexOf("\n");
  OPENING.lastIndex = 0;
  for (let tries = 0; tries < MAX_INNER_DOCUMENTS && valuesLeft > 0; tries++) {
    const opening = OPENING.exec(text);
    if (!opening) break;
    const start = OPENING.lastIndex;
    const found = bracketed(text, start, valuesLeft);
    OPENING.lastIndex = found?.end ?? start + 1;
    if (!found) {
      // A bracket that never closes may have cost a pass over the remaining text.
      valuesLeft -= MAX_VIEW_VALUES / MAX_UNCLOSED_BRACKETS;
      continue;
    }
    valuesLeft -= found.values;
    LINE_END.lastIndex = found.end;
    // After a colon, a short value among other lines is one field of a record, as in YAML.
    const isAll = found.source.length > 2 && found.end === text.length && (firstBreak < 0 || start < firstBreak);
    const standsAlone = opening[0] === "" || isAll || found.source[1] === "\n";
    const parsed = standsAlone && LINE_END.test(text) ? readLiteral(found.source) : undefined;
    if (!parsed) continue;
    documents.push(parsed.data);
    rest += text.slice(restFrom, start);
    restFrom = found.end;
  }
  return gathered(documents, rest + text.slice(restFrom));
};

/** One document is itself, and several are a list. */
export function gathered(documents: Json[], rest: string): ReturnType<DocumentFormat> {
  const [first] = documents;
  return first === undefined ? undefined : { data: documents.length > 1 ? documents : first, rest };
}
