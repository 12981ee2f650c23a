import { entryOf } from "../../util/collections.ts";
import type { Slot } from "../flows/bindings.ts";
import type { PathSource, ValueSource } from "../flows/format.ts";
import { canonicalJson, isJsonObject, isNumber, type Json } from "../json/json.ts";
import { formatPath, hasWildcard, type Path } from "../json/path.ts";
import { valueIdentity } from "../json/values.ts";
import type { Answered } from "../predict/binding/roots.ts";
import { isAbsolutePath } from "../predict/binding/sources.ts";
import { piecesOf } from "../predict/binding/template.ts";
import type { Call } from "../sessions/episode.ts";
import type { FieldNames } from "./fields.ts";

const MAX_PATHS_PER_VALUE = 5;
const MAX_SPLITS = 6;
const MAX_PAGE_STEP = 1000;
const MAX_SPLIT_CHARS = 200;
const SPLIT_MARKS = [..."/#:@!"];
const SPLITTABLE = /^[^\s/#:@!]*[/#:@!]\S*$/;

export type Filled = Slot & { value: Json };

/** A call's arguments one by one, those of an object field by field. */
export function filledSlots({ args }: Call): Filled[] {
  return Object.entries(args).flatMap(([arg, value]): Filled[] =>
    isJsonObject(value) && Object.keys(value).length > 0
      ? Object.entries(value).map(([field, inner]) => ({ arg, field, value: inner }))
      : [{ arg, value }],
  );
}

const firstOf = (value: Json): Json => (Array.isArray(value) ? (value[0] ?? null) : value);

/** The ways to read a value as two parts around a separator. The first part may keep the separator. */
function splitsOf(value: Json): { left: string; right: string; separator: string }[] {
  if (typeof value !== "string") return [];
  return [...value.matchAll(/[/\\:]/g)].slice(-MAX_SPLITS).flatMap(({ 0: separator, index }) => {
    const right = value.slice(index + 1);
    return [index, index + 1].map((end) => ({ left: value.slice(0, end), right, separator }));
  });
}

/** Every value that would have to stand in a result for these calls to be bound from it. */
export function soughtValues(calls: Call[]): Set<string> {
  const values = calls.flatMap(filledSlots).map(({ value }) => firstOf(value));
  const parts = values.flatMap((value) => [
    ...splitsOf(value).flatMap(({ left, right }) => [left, right]),
    ...piecesOf(value),
  ]);
  return new Set([...values, ...parts].flatMap((value) => valueIdentity(value) || []));
}

interface Sighting {
  split?: PathSource["split"];
  path: Path;
  text: string;
  value: Json;
}

/** Where the sought values stand in one call and its result. */
export class Sightings {
  readonly call: Answered;
  readonly #byValue = new Map<string, Sighting[]>();
  readonly #byPart = new Map<string, Sighting[]>();

  constructor(call: Answered, sought: Set<string>, fields: FieldNames) {
    this.call = call;
    if (sought.size === 0) return;
    fields.walk(call, (value, pathOf) => {
      this.#note(value, sought, pathOf);
      if (typeof value !== "string" || value.length > MAX_SPLIT_CHARS || !SPLITTABLE.test(value)) return;
      for (const at of SPLIT_MARKS.filter((mark) => value.includes(mark))) {
        const parts = value.split(at);
        for (const [i, part] of parts.entries())
          this.#note(part, sought, pathOf, { at, part: i === parts.length - 1 ? -1 : i });
      }
    });
  }

  /** The sources in this call that might give a slot its value. Binding them tells which do. */
  sourcesFor(slot: Filled, tool: string): ValueSource[] {
    const direct = this.pathSources(slot.value);
    const found =
      direct.length > 0 ? direct : [...this.#joins(slot.value), ...this.pathSources(slot.value, this.#byPart)];
    return [...found, ...this.#fromArguments(slot, tool)];
  }

  /** The sources that a binding on a later call may take from this one: single values and whole lists. */
  sourcesForLater({ value }: Filled): ValueSource[] {
    const single = new Set(this.#of(firstOf(value)).flatMap(({ path, text }) => (hasWildcard(path) ? [] : text)));
    return this.pathSources(value)
      .filter(({ path, list, take }) => (list === "all" && !take) || single.has(path))
      .map((source) => ({ ...source, tool: this.call.tool }));
  }

  #note(value: Json, sought: Set<string>, pathOf: () => Path, split?: Sighting["split"]): void {
    const identity = valueIdentity(value);
    if (!identity || !sought.has(identity)) return;
    const known = entryOf(split ? this.#byPart : this.#byValue, identity, () => []);
    if (known.length === MAX_PATHS_PER_VALUE) return;
    const path = pathOf();
    const text = formatPath(path);
    if (!known.some((sighting) => sighting.text === text)) known.push({ path, text, value, split });
  }

  #of(value: Json, among = this.#byValue): Sighting[] {
    return among.get(valueIdentity(value) ?? "") ?? [];
  }

  pathSources(wanted: Json, among = this.#byValue): PathSource[] {
    const first = firstOf(wanted);
    return this.#of(first, among).flatMap(({ path, text, value, split }) => {
      const source: PathSource = { path: text, ...(split && { split }) };
      if (isNumber(first) !== isNumber(value)) source.as = isNumber(first) ? "number" : "string";
      if (path.root !== "arguments" && isAbsolutePath(first)) source.only = "absolute-paths";
      if (!Array.isArray(wanted)) return [source];
      const lists = hasWildcard(path) ? (["all", "named", "one"] as const) : (["one"] as const);
      const start =
        hasWildcard(path) && wanted.length > 1 ? [{ ...source, list: "all" as const, take: wanted.length }] : [];
      return [
        ...lists.filter((list) => list !== "one" || wanted.length === 1).map((list) => ({ ...source, list })),
        ...start,
      ];
    });
  }

  #joins(wanted: Json): ValueSource[] {
    const lists = !Array.isArray(wanted) ? [{}] : [{ list: "all" } as const, { list: "one" } as const];
    return splitsOf(firstOf(wanted)).flatMap(({ left, right, separator }) =>
      this.#of(left).flatMap((first) =>
        this.#of(right).flatMap((second) =>
          lists.map((list): ValueSource => ({ join: [first.text, second.text], with: separator, ...list })),
        ),
      ),
    );
  }

  /** An argument passed on as it was, though it is no string or number; or a page or offset that moved on. */
  #fromArguments({ arg, field, value }: Filled, tool: string): PathSource[] {
    const before = filledSlots(this.call).find((slot) => slot.arg === arg && slot.field === field)?.value;
    if (before === undefined || this.call.tool !== tool) return [];
    const steps = [arg, ...(field === undefined ? [] : [field])].map((name) => ({ field: name }));
    const path = formatPath({ root: "arguments", steps });
    if (!valueIdentity(value) && canonicalJson(before) === canonicalJson(value)) return [{ path }];
    const plus = typeof value === "number" && typeof before === "number" ? value - before : 0;
    return Number.isInteger(plus) && plus > 0 && plus <= MAX_PAGE_STEP ? [{ path, plus }] : [];
  }
}
