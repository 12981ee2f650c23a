import type { Json } from "../json.ts";
import { bracketed } from "./brackets.ts";
import type { DocumentFormat } from "./format.ts";
import { readJson } from "./json-text.ts";
import { MAX_INNER_DOCUMENTS, MAX_RESULT_BYTES, MAX_VIEW_VALUES } from "./limits.ts";
import { readPython } from "./python.ts";

// A bracket that starts a line or follows a colon, and is followed by what a value starts with.
const OPENING = /(?:^|[:：] ?)(?=\{\s{0,80}["'}]|\[\s{0,80}["'\d[\]{(-])/gm;
const LINE_END = /[ \t]*(?:\n|$)/y;

export const readLiteral: DocumentFormat = (text) => readJson(text) ?? readPython(text);

/** Documents among other text: JSON Lines, text blocks that each hold one, or one after a line of prose. */
export const readEmbedded: DocumentFormat = (text) => {
  const documents: Json[] = [];
  let rest = "";
  let restFrom = 0;
  let valuesLeft = MAX_VIEW_VALUES;
  // A bracket that never closes may cost a pass over the remaining text.
  let charsLeft = MAX_RESULT_BYTES;
  const firstBreak = text.indexOf("\n");
  OPENING.lastIndex = 0;
  for (let tries = 0; tries < MAX_INNER_DOCUMENTS && valuesLeft > 0 && charsLeft > 0; tries++) {
    const opening = OPENING.exec(text);
    if (!opening) break;
    const start = OPENING.lastIndex;
    const found = bracketed(text, start, valuesLeft);
    OPENING.lastIndex = found?.end ?? start + 1;
    if (!found) {
      charsLeft -= text.length - start;
      valuesLeft -= MAX_VIEW_VALUES / 4;
      continue;
    }
    valuesLeft -= found.values;
    LINE_END.lastIndex = found.end;
    // After a colon, a short value among other lines is one field of a record, as in YAML.
    const isAll = found.end === text.length && (firstBreak < 0 || start < firstBreak);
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
