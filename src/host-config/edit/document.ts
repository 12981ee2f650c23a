import type { SyntaxName } from "../../hosts/host.ts";
import { isFields } from "../../mcp/message.ts";
import { jsonSyntax } from "./json.ts";
import { insertAt, type KeyPath, lineBreakBefore, replaceSpan, type Syntax, type Value } from "./syntax.ts";
import { tomlSyntax } from "./toml.ts";

export const SYNTAXES: Record<SyntaxName, Syntax> = {
  json: jsonSyntax({ allowTrailingComma: false }),
  jsonc: jsonSyntax({ allowTrailingComma: true }),
  toml: tomlSyntax,
};

/** A config's text. Each edit gives a new document, which differs from this one only where it must. */
export class Document {
  readonly text: string;
  readonly #syntax: Syntax;
  readonly #value: unknown;

  /** Throws a `SyntaxFault`, so no edit can lead to text that does not parse. */
  constructor(text: string, syntax: Syntax) {
    this.text = text;
    this.#syntax = syntax;
    this.#value = syntax.parse(text);
  }

  get(path: KeyPath): unknown {
    return path.reduce((value: unknown, step) => {
      if (Array.isArray(value)) return typeof step === "number" ? value[step] : undefined;
      return isFields(value) && Object.hasOwn(value, step) ? value[step] : undefined;
    }, this.#value);
  }

  withText(text: string): Document {
    return text === this.text ? this : new Document(text, this.#syntax);
  }

  spell(value: Value): string {
    return this.#syntax.spell(value);
  }

  /** The value at a path as the user spelled it. */
  spelling(path: KeyPath): string {
    const span = this.#syntax.locate(this.text, path)?.value;
    return span ? this.text.slice(span.start, span.end) : "";
  }

  /** Replaces a value, or adds it along with any tables and lists that it needs. */
  set(path: KeyPath, value: Value, after?: string): Document {
    if (this.get(path) !== undefined) return this.respell(path, this.spell(value));
    const [parent, key = ""] = [path.slice(0, -1), path.at(-1)];
    if (this.get(parent) === undefined) return this.set(parent, typeof key === "number" ? [value] : { [key]: value });
    return this.withText(this.#syntax.insert(this.text, path, value, after));
  }

  respell(path: KeyPath, spelling: string): Document {
    const span = this.#syntax.locate(this.text, path)?.value;
    return span ? this.withText(replaceSpan(this.text, span, spelling)) : this;
  }

  rename(path: KeyPath, key: string): Document {
    const spans = this.#syntax.locate(this.text, path)?.keys ?? [];
    return this.withText(
      spans.reduceRight((text, span) => replaceSpan(text, span, this.#syntax.spellKey(key)), this.text),
    );
  }

  remove(path: KeyPath): Document {
    return this.withText(this.#syntax.remove(this.text, path));
  }

  /** The items of a list as the user spelled them. */
  itemSpellings(path: KeyPath): string[] {
    return (this.#syntax.locate(this.text, path)?.items ?? []).map(({ start, end }) => this.text.slice(start, end));
  }

  /** Replaces the first `count` items of a list, which must not leave it empty. The others stay as they are written. */
  replaceFirstItems(path: KeyPath, count: number, spellings: string[]): Document {
    const { value, items = [] } = this.#syntax.locate(this.text, path) ?? {};
    const [first, kept, last] = [items[0], items[count], items.at(-1)];
    if (!first || !last)
      return value ? this.withText(insertAt(this.text, value.start + 1, spellings.join(", "))) : this;
    const separator = `,${lineBreakBefore(this.text, first.start) ?? " "}`;
    const written = (kept ? [...spellings, ""] : spellings).join(separator);
    return this.withText(replaceSpan(this.text, { start: first.start, end: kept?.start ?? last.end }, written));
  }
}
