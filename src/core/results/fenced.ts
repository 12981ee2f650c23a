import type { Json } from "../json/json.ts";
import { gathered, readLiteral } from "./embedded.ts";
import type { DocumentFormat } from "./format.ts";
import { MAX_INNER_DOCUMENTS, MAX_TEXT_CHARS } from "./limits.ts";
import { readYaml } from "./yaml.ts";

const FENCE = /^(?:```|~~~)[`~]{0,5} ?(\w{0,20})[ \t]{0,20}$/gm;

/** Documents in Markdown code fences. */
export const readFenced: DocumentFormat = (text) => {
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
