import { MAX_TEXT_CHARS, MAX_TOKENS_PER_KIND } from "./limits.ts";
import { isRootedPath } from "./line.ts";
import { LINKS, MAY_HOLD_LINK } from "./links.ts";

const WORD = /[\p{L}\p{N}_#@~./\\][\p{L}\p{N}\p{M}_@~./\\:+%-]*/gu;
const QUOTED =
  /(?<![\p{L}\p{N}])(?:'([^'\n]{1,200})'|"([^"\n]{1,200})"|`([^`\n]{1,200})`|“([^“”\n]{1,200})”)(?![\p{L}\p{N}])/gu;
const AFTER_COLON = /: ([\p{L}\p{N}_][^\s,;:()]{0,200})(?![^\s,;)])/gu;
// A single letter on both sides of the dot is an abbreviation.
const FILE_NAME = /^(?!.\..(?:\.|$))[^:]+\.[A-Za-z]\w*(?::|$)/;
const MAY_HOLD_TOKEN = /[:\d_#@/\\'"`“]|\.\w/;
const MAX_TOKEN_CHARS = 1_000;

type Kind = "paths" | "emails" | "ids" | "quoted" | "labelled";

/** Gathers the links, paths, addresses, ids and quotations of a result's free text, each once, in order. */
export class FreeText {
  private readonly found = new Map<Kind | "links", Set<string>>();
  private charsLeft = MAX_TEXT_CHARS;

  /** A string inside a document. One word is a value already, and not free text. */
  searchString(text: string): void {
    if (this.charsLeft <= 0) return;
    if (/[\s\u3000-\u303f\uff0c]/.test(text)) this.search(text);
    else this.charsLeft -= Math.min(text.length, MAX_TEXT_CHARS / 100);
  }

  search(whole: string): void {
    if (this.charsLeft <= 0) return;
    // Cutting inside a word would make up a value.
    const text = whole.length > this.charsLeft ? wholeWords(whole.slice(0, this.charsLeft)) : whole;
    this.charsLeft -= whole.length;
    if (!MAY_HOLD_TOKEN.test(text)) return;
    const unlinked = MAY_HOLD_LINK.test(text) ? text.replace(LINKS, (link) => this.takeLink(link)) : text;
    for (const line of unlinked.split("\n")) this.searchLine(line.trim());
  }

  links(): string[] {
    return [...(this.found.get("links") ?? [])];
  }

  tokens(): Record<string, string[]> {
    return Object.fromEntries([...this.found].flatMap(([kind, set]) => (kind === "links" ? [] : [[kind, [...set]]])));
  }

  private searchLine(line: string): void {
    // A line that starts as a path is one path, spaces and all.
    if (isRootedPath(line) && !/:\s|:\d|:$|\t| {2}/.test(line)) {
      this.add("paths", line);
      return;
    }
    for (const word of line.match(WORD) ?? []) {
      if (!MAY_HOLD_TOKEN.test(word) || word.length > MAX_TOKEN_CHARS) continue;
      this.takeWord(trimmedEnd(word, ".:-"));
    }
    // Labels that run on in one line of prose, where only a word after each colon can be told apart.
    if (line.indexOf(": ") < line.lastIndexOf(": ")) {
      for (const [, word = ""] of line.matchAll(AFTER_COLON)) this.add("labelled", trimmedEnd(word, "."));
    }
    if (/['"`“]/.test(line)) for (const match of line.matchAll(QUOTED)) this.add("quoted", match.slice(1).join(""));
  }

  private takeWord(word: string): void {
    if (/^[^@/]+@[^@/.]+\.[^@/]+$/.test(word)) {
      this.add("emails", word);
    } else if (/[/\\][^/\\]/.test(word) || FILE_NAME.test(word)) {
      // Search tools put a line number after the path.
      this.add("paths", word.replace(/:\d.*/, ""));
    } else if (/[\d_]|^[#@]./.test(word)) {
      this.add("ids", word);
      // Some tools take the mark as part of the id, and some do not.
      if (/^[#@]./.test(word)) this.add("ids", word.slice(1));
    }
  }

  private takeLink(text: string): string {
    // A closing bracket is the link's own only if the link opened it.
    const [link = ""] = text.split(/\]\(/, 1);
    const unclosed = link.includes("(") ? link.replace(/\)\).*/, ")") : link.replace(/\).*/, "");
    this.add("links", trimmedEnd(unclosed, ".,;:!?*]}"));
    return " ";
  }

  private add(kind: Kind | "links", value: string): void {
    const values = this.found.get(kind) ?? new Set();
    if (values.size < MAX_TOKENS_PER_KIND) this.found.set(kind, values.add(value));
  }
}

function trimmedEnd(text: string, marks: string): string {
  let end = text.length;
  while (end > 0 && marks.includes(text.charAt(end - 1))) end--;
  return text.slice(0, end);
}

function wholeWords(text: string): string {
  return text.slice(0, Math.max(0, text.lastIndexOf("\n"), text.includes("\n") ? 0 : text.lastIndexOf(" ")));
}
