import { MAX_DEPTH_LEVELS } from "../json/depth.ts";
import { endOfQuoted, exactNumber, isJsonObject, type Json, stringifyJson } from "../json/json.ts";
import { bracketed } from "./brackets.ts";
import type { DocumentFormat } from "./format.ts";
import { MAX_PYTHON_CHARS } from "./limits.ts";

const OPENING = /^(?:[A-Za-z_][\w.]{0,80}\(|[[{(])/;
const SPACE = /\s*/y;
const QUOTE = /[bu]?(?=['"])/y;
const NUMBER = /-?(?:0|[1-9]\d*)(?:\.\d+)?(?:[eE][+-]?\d+)?/y;
const NAME = /-?[A-Za-z_][\w.]*|\.\.\./y;
const KEYWORD = /[A-Za-z_]\w*(?==)/y;
const OPAQUE = /<(?:[^<>\n]|<[^<>\n]{0,200}>){1,200}>/y;
const ENUM_MEMBER = /^<[\w.]+: '([^'\\]*)'>$/;
const FLAT_CALL = /\([^()\n]{0,200}\)/y;
const ESCAPE = /\\(?:x[\da-fA-F]{2}|u[\da-fA-F]{4}|U00(?:0[\da-fA-F]|10)[\da-fA-F]{4}|[nrt\\'"])/g;
const CONTROLS: Record<string, string> = { n: "\n", r: "\r", t: "\t" };
const CONSTANTS = new Map(
  Object.entries({ True: true, False: false, None: null, true: true, false: false, null: null }),
);

/** What `repr` prints: dicts, lists, tuples, sets and calls such as `Model(a=1)`. */
export const readPython: DocumentFormat = (text) => {
  const opening = text.length <= MAX_PYTHON_CHARS && /[)\]}]/.test(text.slice(-1)) && OPENING.exec(text);
  const whole = opening ? bracketed(text, 0) : undefined;
  if (whole?.end !== text.length) return undefined;
  const data = new LiteralReader(whole.source).whole();
  return typeof data === "object" && data !== null ? { data } : undefined;
};

interface Member {
  key?: string;
  value: Json;
}

/** Each method gives undefined where the text is no literal. */
class LiteralReader {
  private readonly text: string;
  private at = 0;
  private depth = 0;

  constructor(text: string) {
    this.text = text;
  }

  whole(): Json | undefined {
    const value = this.value();
    return this.at === this.text.length ? value : undefined;
  }

  private value(): Json | undefined {
    if (this.skip("[")) return this.collection("]");
    if (this.skip("(")) return this.collection(")");
    if (this.skip("{")) return this.collection("}");
    if (this.take(QUOTE) !== undefined) return this.string();
    const digits = this.take(NUMBER);
    if (digits) return exactNumber(digits);
    const opaque = this.take(OPAQUE);
    return opaque ? (ENUM_MEMBER.exec(opaque)?.[1] ?? opaque) : this.named();
  }

  private string(): string | undefined {
    const end = endOfQuoted(this.text, this.at);
    if (end < 0) return undefined;
    const body = this.text.slice(this.at + 1, end - 1);
    this.at = end;
    return body.replace(ESCAPE, unescaped);
  }

  private collection(closer: string): Json | undefined {
    const members = this.members(closer);
    if (!members) return undefined;
    const keyed = members.filter(({ key }) => key !== undefined).length;
    if (closer === "}" && keyed === members.length) return objectOf(members);
    return keyed === 0 ? members.map(({ value }) => value) : undefined;
  }

  private named(): Json | undefined {
    const start = this.at;
    const name = this.take(NAME);
    if (!name) return undefined;
    if (this.text[this.at] !== "(") {
      if (CONSTANTS.has(name)) return CONSTANTS.get(name);
      // A word right after the first bracket would make a literal of "[DONE]".
      return start > 1 ? name : undefined;
    }
    const [opening, depth] = [this.at++, this.depth];
    const members = this.members(")");
    if (!members) {
      // A call that is no Python, such as Zone(+02:00), must not sink the rest.
      [this.at, this.depth] = [opening, depth];
      return this.take(FLAT_CALL) && this.text.slice(start, this.at);
    }
    const [first] = members;
    if (first?.key !== undefined) return objectOf(members);
    // A wrapper such as UUID('…') stands for what it holds. Any other call, such as a date, stays as it was printed.
    return first && members.length === 1 ? first.value : this.text.slice(start, this.at);
  }

  private members(closer: string): Member[] | undefined {
    if (++this.depth > MAX_DEPTH_LEVELS) return undefined;
    const members: Member[] = [];
    while (!this.skip(closer)) {
      const member = this.member();
      if (!member || !(this.skip(",") || this.text[this.at] === closer)) return undefined;
      members.push(member);
    }
    this.depth--;
    return members;
  }

  private member(): Member | undefined {
    const keyword = this.take(KEYWORD);
    if (keyword) this.at++;
    const first = this.value();
    if (first === undefined) return undefined;
    if (keyword || !this.skip(":")) return { key: keyword, value: first };
    const value = isJsonObject(first) ? undefined : this.value();
    return value === undefined ? undefined : { key: typeof first === "string" ? first : stringifyJson(first), value };
  }

  private skip(mark: string): boolean {
    if (this.text.charCodeAt(this.at) <= 0x20) this.take(SPACE);
    if (this.text[this.at] !== mark) return false;
    this.at++;
    return true;
  }

  private take(pattern: RegExp): string | undefined {
    const start = this.at;
    pattern.lastIndex = start;
    if (!pattern.test(this.text)) return undefined;
    this.at = pattern.lastIndex;
    return this.text.slice(start, this.at);
  }
}

function objectOf(members: Member[]): Json {
  return Object.fromEntries(members.map(({ key, value }, index) => [key ?? index, value]));
}

function unescaped(sequence: string): string {
  if (sequence.length > 2) return String.fromCodePoint(Number.parseInt(sequence.slice(2), 16));
  return CONTROLS[sequence.charAt(1)] ?? sequence.charAt(1);
}
