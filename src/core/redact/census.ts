import { entryOf } from "../../util/collections.ts";
import { isJsonObject, type Json } from "../json/json.ts";
import type { Tool } from "../sessions/tool.ts";
import { labelledValues } from "./labelled.ts";
import { Lexicon } from "./lexicon.ts";
import { People } from "./people.ts";
import { isSensitiveField } from "./shapes.ts";
import { caseless } from "./spelling.ts";
import { detached, type Term, Terms } from "./terms.ts";
import { coreOf, fieldWords, identityOf, isPlainName, segmentsOf, type Token, tokenize } from "./tokens.ts";
import { ANYWHERE, childPlace, IN_MESSAGE, type Place, type Visitor } from "./walk/visitor.ts";

export interface Rules {
  /** A value is kept once this many sessions, or people, hold it. */
  keepShared: number;
  hashFields: string[];
  countBy?: string;
}

/** The values seen under one key. */
export interface FieldCounts {
  words: string;
  values: Set<Term>;
}

const MAX_TRIMS = 4;
/** Without these, a result no longer parses or no longer reads as a failure. */
const SYNTAX = ["true", "false", "null", "none"];
const COMMON_MARKUP = ["error", "http", "https", "www", "json", "yaml"];

/** The first pass: counts the sessions that hold each word and value, and marks those that are always hashed. */
export class Census implements Visitor {
  readonly fields = new Map<string, FieldCounts>();
  /** The fields to hash that some value stood under, as their words. */
  readonly metNames = new Set<string>();
  readonly #terms = new Terms();
  readonly #people = new People();
  readonly #declaredTools = new Set<string>();
  readonly #rules: Rules;
  readonly #named: Set<string>;
  readonly #countBy: string | undefined;
  /** What is being counted: the session, or with `countBy` one of its conversations, by number. */
  #session = -1;
  #sessionCount = 0;
  readonly #conversations = new Map<string, number>();

  constructor(rules: Rules) {
    this.#rules = rules;
    this.#named = new Set(rules.hashFields.map(fieldWords));
    this.#countBy = rules.countBy && fieldWords(rules.countBy);
    for (const word of SYNTAX) this.#declare(word);
    for (const word of COMMON_MARKUP) this.#terms.add(word, 1).listed = "described";
  }

  nextSession(): void {
    this.#session = this.#sessionCount++;
    this.#conversations.clear();
    this.#conversations.set("", this.#session);
  }

  /** A session's conversations may be one person's subagents, so they count apart only where people can be told apart. */
  entered(conversation: string): void {
    if (this.#countBy === undefined) return;
    this.#session = entryOf(this.#conversations, conversation, () => this.#sessionCount++);
  }

  value(text: string, place: Place): string {
    this.#countValue(text, place, false);
    this.#countLabelled(text);
    return text;
  }

  number(digits: string, place: Place): string {
    this.#countValue(digits, place, true);
    return digits;
  }

  found(text: string, isNumber: boolean, place: Place): void {
    this.#countValue(text, place, isNumber);
  }

  key(text: string, place: Place): string {
    if (!isPlainName(text)) return this.value(text, place);
    this.#countWhole(text, this.#countWords(text, false));
    this.#field(text);
    return text;
  }

  prose(text: string, place: Place): string {
    const tokens = this.#countWords(text, this.#isNamed(place));
    if (place === IN_MESSAGE) this.#countPairs(text, tokens);
    this.#countLabelled(text);
    return text;
  }

  opaque(text: string): string {
    return text;
  }

  label(text: string): string {
    return text;
  }

  declared(tool: Tool): void {
    const signature = JSON.stringify(tool);
    if (this.#declaredTools.has(signature)) return;
    this.#declaredTools.add(signature);
    this.#declare(tool.name);
    for (const name of namesIn([tool.inputSchema ?? null, tool.outputSchema ?? null])) this.#declare(name);
    // The learner looks for these words in the conversation. One with a capital inside a sentence may be a name.
    const description = tool.description?.replace(/(?<![.:]\s|\n|^)\b\p{Lu}\p{L}*/gu, "") ?? "";
    for (const word of caseless(`${fieldWords(tool.name)} ${description}`).match(/\p{L}[\p{L}\p{M}]*/gu) ?? []) {
      this.#terms.add(word, 1).listed ??= "described";
    }
  }

  /** How many people the sessions are of, or how many sessions there are when nothing tells people apart. */
  population(): number {
    return this.#holders(Array.from({ length: this.#sessionCount }, (_, session) => session));
  }

  /** Ends the count, and decides what is hashed. */
  finish(): Lexicon {
    for (const term of this.#terms.values()) {
      term.shared = this.#holders(term.sessions, this.#rules.keepShared) >= this.#rules.keepShared;
    }
    return new Lexicon(this.#terms);
  }

  #holders(sessions: number[], enough = Number.POSITIVE_INFINITY): number {
    if (this.#countBy === undefined) return sessions.length;
    const people = new Set<number>();
    for (const session of sessions) if (people.add(this.#people.personOf(session)).size >= enough) break;
    return people.size;
  }

  #countValue(text: string, place: Place, isNumber: boolean): void {
    const named = this.#isNamed(place);
    const field = this.#fieldAt(place);
    const sensitive = isSensitiveField(nameAt(place, field), text);
    const tokens = this.#countWords(text, named);
    const isOfPerson = this.#countBy !== undefined && field?.words === this.#countBy;
    if (isOfPerson && tokens.length > 0) this.#people.link(this.#session, identityOf(text, coreOf(tokens)));
    const segments = sensitive ? undefined : segmentsOf(text);
    for (const part of segments ?? [text]) {
      const term = this.#countWhole(part, segments ? tokenize(part) : tokens);
      if (!term) continue;
      term.isValue = true;
      term.isNumber ||= isNumber;
      term.isPassed ||= place.passed;
      if (sensitive) term.mark = "shape";
      else if (named && term.mark !== "shape") term.mark = "field";
      field?.values.add(term);
    }
  }

  #countLabelled(text: string): void {
    if (this.#named.size === 0) return;
    for (const { label, value } of labelledValues(text)) {
      if (this.#named.has(fieldWords(label))) this.#countValue(value, childPlace(ANYWHERE, label), false);
    }
  }

  #countWhole(text: string, tokens: readonly Token[]): Term | undefined {
    if (tokens.length === 0) return undefined;
    const core = coreOf(tokens);
    const term = this.#count(identityOf(text, core), tokens.length);
    term.isWhole = true;
    const [before, after] = [text.slice(0, core.start).trimStart(), text.slice(core.end).trimEnd()];
    if (before || after) {
      term.trims ??= [];
      const isNew = !term.trims.some((trim) => trim[0] === before && trim[1] === after);
      if (isNew && term.trims.length < MAX_TRIMS) term.trims.push([detached(before), detached(after)]);
    }
    return term;
  }

  #countWords(text: string, named: boolean): readonly Token[] {
    const tokens = tokenize(text);
    for (const { identity, shaped } of tokens) {
      const term = this.#count(identity, 1);
      if (shaped) term.mark = "shape";
      if (!named) continue;
      const words = shaped ? (/^[^@]*(?=@)/.exec(identity)?.[0].match(/[\p{L}\p{M}]{3,}/gu) ?? []) : [identity];
      // A letter or a number under 100 says nothing alone, and hashing it would change every count that equals it.
      for (const word of words) if (!/^(?:\d\d?|[a-z])$/.test(word)) this.#terms.add(word, 1).mark ??= "word";
    }
    return tokens;
  }

  /** Two words that everybody says must not be hashed everywhere because one record had them as a value. */
  #countPairs(text: string, tokens: readonly Token[]): void {
    for (const [at, first] of tokens.entries()) {
      const second = tokens[at + 1];
      if (second?.start !== first.end + 1 || text[first.end] !== " ") continue;
      this.#count(`${first.identity} ${second.identity}`, 2);
    }
  }

  #count(identity: string, length: number): Term {
    const term = this.#terms.add(identity, length);
    const { sessions } = term;
    const isSettled = this.#countBy === undefined && sessions.length >= this.#rules.keepShared;
    if (!isSettled && sessions.at(-1) !== this.#session) sessions.push(this.#session);
    return term;
  }

  #declare(name: string): void {
    const tokens = tokenize(name);
    if (tokens.length === 0) return;
    this.#terms.add(identityOf(name, coreOf(tokens)), tokens.length).listed = "declared";
    for (const { identity } of tokens) this.#terms.add(identity, 1).listed ??= "described";
  }

  #isNamed({ key, parent = ANYWHERE }: Place): boolean {
    if (key === undefined || this.#named.size === 0) return false;
    const names = [this.fields.get(key)?.words ?? fieldWords(key), ...dottedNames(key)];
    const name = names.find((words) => this.#named.has(words));
    if (name !== undefined) this.metNames.add(name);
    return name !== undefined || this.#isNamed(parent);
  }

  /** The nearest key that is a name. One that is an id stands for the map that holds it. */
  #fieldAt({ key, parent = ANYWHERE }: Place): FieldCounts | undefined {
    if (key === undefined) return undefined;
    const words = this.fields.get(key)?.words ?? fieldWords(key);
    const isName = this.fields.has(key) || isPlainName(key) || this.#named.has(words) || words === this.#countBy;
    return isName ? this.#field(key) : this.#fieldAt(parent);
  }

  #field(key: string): FieldCounts {
    const known = this.fields.get(key);
    if (known) return known;
    const field = { words: fieldWords(key), values: new Set<Term>() };
    this.fields.set(detached(key), field);
    return field;
  }
}

/** A flattened key, such as `contact.phone`, stands for the keys that it was made of. */
function dottedNames(key: string): string[] {
  const names = key.includes(".") ? key.split(".") : [];
  return names.every(isPlainName) ? names.map(fieldWords) : [];
}

/** The words that say what a value is. In `phone: {number}`, that takes the outer key too. */
function nameAt({ key = "", parent = ANYWHERE }: Place, field: FieldCounts | undefined): string {
  const words = dottedNames(key).at(-1) ?? field?.words ?? "";
  return /^(?:number|value)$/.test(words) ? `${fieldWords(parent.key ?? "")} ${words}` : words;
}

/** The property names and enum values of schemas, at any depth. */
function namesIn(schemas: Json[]): string[] {
  const names: string[] = [];
  const pending = [...schemas];
  for (const schema of pending) {
    if (Array.isArray(schema)) for (const item of schema) pending.push(item);
    if (!isJsonObject(schema)) continue;
    if (isJsonObject(schema.properties)) for (const name of Object.keys(schema.properties)) names.push(name);
    const options = Array.isArray(schema.enum) ? schema.enum : [schema.const ?? null];
    for (const option of options) if (typeof option === "string" || typeof option === "number") names.push(`${option}`);
    for (const member of Object.values(schema)) pending.push(member);
  }
  return names;
}
