import { type Json, type JsonObject, parseJson, stringifyJson, tryParseJson } from "../../json/json.ts";
import { objectAt } from "../../json/members.ts";
import { bracketed, isBracketed } from "../../results/brackets.ts";
import { readLiteral } from "../../results/documents.ts";
import { MAX_INNER_DOCUMENTS } from "../../results/limits.ts";
import { readYaml } from "../../results/yaml.ts";
import { APPENDIX_MARKER, appendixHeading, appendixText } from "../../sessions/appendix.ts";
import { findAppendix } from "../../sessions/read-appendix.ts";
import { surveyLines } from "./lines.ts";
import { walkLiteral } from "./literal.ts";
import { ANYWHERE, IN_ARGUMENTS, IN_MESSAGE, type Place, type Visitor } from "./visitor.ts";
import { walkYaml } from "./yaml.ts";

/** A fence of YAML, or a bracket that opens JSON or a Python literal. */
const INNER_DOCUMENT =
  /^```ya?ml[ \t]*\r?\n([\s\S]{1,131072}?)(?=^```)|(?<![\w\]])(?=\{\s*["']|\[\s*["'{[]|\[\s*\d[\d.]*,)/gim;
/** Each bracket that never closes costs a pass over the rest of the text. */
const UNCLOSED_COST_TRIES = 60;

/** Walks arguments and results, in whatever form a server gave them. It throws `TooDeep` past the nesting limit. */
export class DataWalk {
  readonly visitor: Visitor;
  /** The same visitor, except that a string which holds a document is walked as one. */
  readonly #leaves: Visitor;
  /** For JSON inside a message, where a sentence is running text like the rest. */
  readonly #spoken: Visitor;

  constructor(visitor: Visitor) {
    this.visitor = visitor;
    this.#leaves = {
      value: (text, place) => (holdsDocument(text, place) ? this.text(text, place) : visitor.value(text, place)),
      number: (digits, place) => visitor.number(digits, place),
      key: (text, place) => visitor.key(text, place),
      prose: (text, place) => visitor.prose(text, place),
      opaque: (text) => visitor.opaque(text),
      label: (text) => visitor.label(text),
    };
    this.#spoken = {
      ...this.#leaves,
      value: (text, place) => (/\s/.test(text) ? visitor.prose(text, place) : visitor.value(text, place)),
    };
  }

  tree(value: Json, place = ANYWHERE): Json {
    const text = stringifyJson(value);
    const rewritten = walkLiteral(text, place, this.#leaves);
    return rewritten === text ? value : parseJson(rewritten);
  }

  args(value: JsonObject): JsonObject {
    return objectAt(this.tree(value, IN_ARGUMENTS)) ?? {};
  }

  /** The text of a result. */
  text(text: string, place = ANYWHERE): string {
    if (isLiteral(text)) return walkLiteral(text, place, this.#leaves);
    return this.#served(text, place) ?? this.#yaml(text, place) ?? this.#mixed(text, place);
  }

  /** A message or an error: running text, perhaps with JSON in it. */
  message(text: string): string {
    return this.#served(text, ANYWHERE) ?? this.#mixed(text, IN_MESSAGE);
  }

  /** A result with our lookups after it. */
  #served(text: string, place: Place): string | undefined {
    const block = findAppendix(text);
    if (!block) return undefined;
    const lookups = block.lookups.map(({ call, text }) => ({
      call: { tool: this.visitor.key(call.tool, ANYWHERE), args: this.args(call.args) },
      text: this.text(text, place),
    }));
    // A block without fences gets none, or a quotation of one would read as served in the copy.
    const copy = block.fence
      ? appendixText(lookups, block.fence)
      : [APPENDIX_MARKER, ...lookups.flatMap(({ call, text }) => [appendixHeading(call), text])].join("\n");
    const own = text.slice(0, block.start).replace(/\n$/, "");
    return this.text(own, place) + text.slice(own.length, block.start) + copy;
  }

  #yaml(text: string, place: Place): string | undefined {
    const parsed = readYaml(text.replaceAll("\r\n", "\n").trim());
    if (!parsed) return undefined;
    const mayBeText = parsed.rest !== undefined;
    if (mayBeText) surveyLines(text, place, this.visitor);
    return walkYaml(text, place, this.#leaves, mayBeText);
  }

  /** Lines of text, and the documents among them. */
  #mixed(text: string, place: Place): string {
    const isMessage = place === IN_MESSAGE;
    const openings = new RegExp(INNER_DOCUMENT);
    let rewritten = "";
    let reached = 0;
    let triesLeft = MAX_INNER_DOCUMENTS;
    if (!isMessage) surveyLines(text, place, this.visitor);
    while (triesLeft > 0) {
      const opening = openings.exec(text);
      if (!opening) break;
      const yaml = opening[1];
      const start = yaml ? openings.lastIndex - yaml.length : opening.index;
      const end = yaml ? openings.lastIndex : (bracketed(text, start)?.end ?? start);
      const source = text.slice(start, end);
      const leaves = isMessage ? this.#spoken : this.#leaves;
      const inner = yaml ? this.#yaml(yaml, place) : isLiteral(source) ? walkLiteral(source, place, leaves) : undefined;
      openings.lastIndex = inner === undefined ? start + 1 : end;
      if (inner === undefined) {
        triesLeft -= end === start ? UNCLOSED_COST_TRIES : 1;
        continue;
      }
      rewritten += this.visitor.prose(text.slice(reached, start), place) + inner;
      reached = end;
    }
    return rewritten + this.visitor.prose(text.slice(reached), place);
  }
}

function isLiteral(text: string): boolean {
  const trimmed = text.trim();
  return (isBracketed(trimmed) && tryParseJson(trimmed) !== undefined) || readLiteral(trimmed) !== undefined;
}

/** A gateway prints another server's result as JSON, with the text under `content` and `text`. */
function holdsDocument(text: string, { key, parent }: Place): boolean {
  const trimmed = text.trim();
  if (isBracketed(trimmed)) return isLiteral(trimmed);
  return trimmed.startsWith("```") || text.includes(APPENDIX_MARKER) || (key === "text" && parent?.key === "content");
}
