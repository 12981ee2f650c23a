import type { Json } from "../json/json.ts";
import { endOfQuoted, tryParseJson } from "../json/json.ts";
import { bracketed, isBracketed } from "./brackets.ts";
import type { DocumentFormat } from "./format.ts";
import { MAX_INNER_DOCUMENTS, MAX_TEXT_CHARS, MAX_VIEW_VALUES } from "./limits.ts";
import { readPython } from "./python.ts";
import { readYaml } from "./yaml.ts";

/** Shorter text is quick to parse, so it is not measured first. */
const LARGE_CHARS = 64 * 1024;
const STARTS_AS_JSON = /^(?:\{\s*["}]|\[\s*(?:["\d[\]{-]|true|false|null))/;
const WORD_OR_NUMBER = /^(?:true|false|null|-?\d[\d.eE+-]{0,400})$/;

export const readJson: DocumentFormat = (text) => {
  if (!isBracketed(text)) return readScalar(text);
  if (!STARTS_AS_JSON.test(text)) return undefined;
  const data = text.length < LARGE_CHARS ? tryParseJson(text) : parseLarge(text);
  return data === undefined ? undefined : { data };
};

function parseLarge(text: string): Json | undefined {
  const whole = bracketed(text, 0);
  return whole?.end === text.length ? tryParseJson(whole.source) : undefined;
}

/** A bare id is JSON only when it happens to be all digits, so a scalar is a line of text as well. */
const readScalar: DocumentFormat = (text) => {
  const isScalar = text[0] === '"' ? endOfQuoted(text, 0) === text.length : WORD_OR_NUMBER.test(text);
  const data = isScalar ? tryParseJson(text) : undefined;
  return data === undefined ? undefined : { data, rest: typeof data === "string" ? data : text };
};

// A bracket that starts a line or follows a colon, and is followed by what a value starts with.
const OPENING = /(?:^|[:：] ?)(?=\{\s{0,80}["'}]|\[\s{0,80}["'\d[\]{(-])/gm;
const MAX_UNCLOSED_BRACKETS = 4;
const LINE_END = /[ \t]*(?:\n|$)/y;

export const readLiteral: DocumentFormat = (text) => readJson(text) ?? readPython(text);

/** Documents among other text: JSON Lines, text blocks that each hold one, or one after a line of prose. */
export const readEmbedded: DocumentFormat = (text) => {
  if (!text.includes("{") && !text.includes("[")) return undefined;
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
function gathered(documents: Json[], rest: string): ReturnType<DocumentFormat> {
  const [first] = documents;
  return first === undefined ? undefined : { data: documents.length > 1 ? documents : first, rest };
}

const FENCE = /^(?:```|~~~)[`~]{0,5} ?(\w{0,20})[ \t]{0,20}$/gm;

/** Documents in Markdown code fences. */
export const readFenced: DocumentFormat = (text) => {
  if (!text.includes("```") && !text.includes("~~~")) return undefined;
  const documents: Json[] = [];
  let rest = "";
  let restFrom = 0;
  let mayBeYaml = true;
  FENCE.lastIndex = 0;
  for (let tries = 0; tries < MAX_INNER_DOCUMENTS && FENCE.lastIndex < MAX_TEXT_CHARS; tries++) {
    const opening = FENCE.exec(text);
    const closing = opening && FENCE.exec(text);
    if (!opening || !closing) break;
    const body = text.slice(opening.index + opening[0].length, closing.index).trim();
    // YAML's limits are for one document, so only the first is read.
    const isYaml: boolean = mayBeYaml && /^ya?ml$/i.test(opening[1] ?? "");
    if (isYaml) mayBeYaml = false;
    const data = (isYaml ? readYaml(body) : readLiteral(body))?.data;
    if (typeof data !== "object") continue;
    documents.push(data);
    rest += text.slice(restFrom, opening.index);
    restFrom = FENCE.lastIndex;
  }
  return gathered(documents, rest + text.slice(restFrom));
};
