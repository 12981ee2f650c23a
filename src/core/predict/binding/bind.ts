import { assemble, type Binding, describeSource, slotName, slotsOf } from "../../flows/bindings.ts";
import type { JoinSource, PathSource, SaidSource, ValueSource } from "../../flows/format.ts";
import { exactNumber, isJsonObject, isNumber, type Json } from "../../json/json.ts";
import { hasWildcard, type Match, type Path, parsePath, select, sharedSteps } from "../../json/path.ts";
import { valueIdentity } from "../../json/values.ts";
import { MAX_TEXT_CHARS } from "../../results/limits.ts";
import { isLink, listsOnlyLinks } from "../../results/links.ts";
import { type Call, callKey } from "../../sessions/episode.ts";
import type { Said } from "../mentions/said.ts";
import { type Answered, treeAt } from "./roots.ts";

/** The most values read at one path, and the most calls that one result gives one binding. */
export const MAX_VALUES_AT_PATH = 200;
const MAX_VALUE_CHARS = 2048;
const MIN_SAID_CHANCE = 0.1;

/** Where one argument of an offered call came from. */
export interface ArgumentOrigin {
  arg: string;
  value: Json;
  /** The call whose result or arguments held the value. Absent for a constant. */
  from?: Call;
  /** The source in words, as in `list_things at $.things[*].id`. */
  source: string;
}

/** A concrete call that a binding gives. */
export interface BoundCall extends Call {
  key: string;
  origins: ArgumentOrigin[];
  /** The values that tell it from the binding's other calls on the same source. */
  values: Json[];
  /** The place in the source that it came from, if it came from a list or map. */
  place?: Match;
  /** Where it passes values from the user's words: the chance that all are right, and the age of the newest. */
  said?: Omit<Said, "value">;
}

export interface BindContext {
  site: Answered;
  latest(tool: string): Answered | undefined;
  /** Narrows a list to the items that the user named. */
  named(matches: Match[]): Match[];
  said(name: string): Said[];
}

interface Place {
  path: Path;
  match: Match;
}

interface Choice {
  value: Json;
  from?: Answered;
  /** Set where the value is one of several that a wildcard reached. */
  at?: Place;
  said?: Said;
}

export const isAbsolutePath = (value: Json): boolean =>
  typeof value === "string" && /^(?:[/\\]|[A-Za-z]:[/\\])/.test(value);

function joinParts(left: string, separator: string, right: string): string {
  return left.endsWith(separator) ? left + right : left + separator + right;
}

/** Makes the function that turns one call of a binding's site into the binding's calls. */
export function compileBinding({ site, tool, args }: Binding): (context: BindContext) => BoundCall[] {
  const slots = slotsOf(args).map((slot) => ({
    ...slot,
    words: describeSource(slot.source, site),
    choose: chooser(slot.source),
  }));
  return (context) => {
    let combinations: Choice[][] = [[]];
    for (const { choose } of slots) combinations = combine(combinations, choose(context));
    const calls = new Map<string, BoundCall>();
    for (const choices of combinations) {
      const filled = slots.map((slot, i) => ({ ...slot, value: null, ...choices[i] }));
      const call = { tool, args: assemble<Json, Json>(filled, (fields) => fields) };
      const key = callKey(call);
      const said = choices.flatMap((choice) => choice.said ?? []);
      const chance = said.reduce((product, one) => product * one.chance, 1);
      if (calls.has(key) || chance < MIN_SAID_CHANCE || new Set(said.map(({ value }) => value)).size < said.length)
        continue;
      const varying = choices.filter((choice) => choice.at);
      calls.set(key, {
        ...call,
        key,
        origins: filled.map(({ value, from, words, ...slot }) => ({
          arg: slotName(slot),
          value,
          from: from && { tool: from.tool, args: from.args },
          source: words,
        })),
        values: varying.length
          ? varying.map(({ at }) => at?.match.value ?? null)
          : choices.filter((choice) => choice.from).map((choice) => choice.value),
        place: varying.at(-1)?.at?.match,
        ...(said.length > 0 && { said: { chance, age: Math.min(...said.map(({ age }) => age)) } }),
      });
    }
    return [...calls.values()];
  };
}

/** Extends each combination by the choices that come from the same record. */
function combine(combinations: Choice[][], choices: Choice[]): Choice[][] {
  const extended: Choice[][] = [];
  for (const combination of combinations) {
    for (const choice of choices) {
      if (extended.length === MAX_VALUES_AT_PATH) return extended;
      if (combination.every(({ at }) => !at || !choice.at || sameRecord(at, choice.at))) {
        extended.push([...combination, choice]);
      }
    }
  }
  return extended;
}

function sameRecord(a: Place, b: Place): boolean {
  const shared = sharedSteps(a.path, b.path);
  return a.match.trail.every((step, i) => i >= shared || step === b.match.trail[i]);
}

function chooser(source: ValueSource): (context: BindContext) => Choice[] {
  if ("constant" in source) return () => [{ value: source.constant }];
  if ("said" in source) return saidChooser(source);
  return "path" in source ? pathChooser(source) : joinChooser(source);
}

function saidChooser({ said: name, list, as }: SaidSource): (context: BindContext) => Choice[] {
  return (context) => {
    const choices = context.said(name).flatMap((said) => {
      const value = converted(said.value, { as }, "message");
      return value === undefined ? [] : [{ value, said }];
    });
    if (list !== "all") return choices.map(({ value, said }) => ({ value: list ? [value] : value, said }));
    const together = choices.filter(({ said }) => said.age === choices[0]?.said.age);
    const [weakest] = together.toSorted((a, b) => a.said.chance - b.said.chance);
    return weakest ? [{ value: together.map(({ value }) => value), said: weakest.said }] : [];
  };
}

function joinChooser(source: JoinSource): (context: BindContext) => Choice[] {
  const [left, right] = [pathChooser({ path: source.join[0] }), pathChooser({ path: source.join[1] })];
  return (context) => {
    const joined = combine(combine([[]], left(context)), right(context)).flatMap(([first, second]) =>
      typeof first?.value === "string" && typeof second?.value === "string"
        ? [{ ...first, ...second, value: joinParts(first.value, source.with, second.value) }]
        : [],
    );
    if (source.list === "one") return joined.map((choice) => ({ ...choice, value: [choice.value] }));
    if (source.list !== "all") return joined;
    const whole = joined.length > 0 && joined.length < MAX_VALUES_AT_PATH;
    return whole ? [{ value: joined.map(({ value }) => value), from: context.site }] : [];
  };
}

function pathChooser(source: PathSource): (context: BindContext) => Choice[] {
  const path = parsePath(source.path);
  if (!path) return () => [];
  const many = hasWildcard(path);
  return (context) => {
    const from = source.tool === undefined ? context.site : context.latest(source.tool);
    if (!from) return [];
    const reached = select(asListIfWanted(treeAt(from, path.root), path), path.steps, MAX_VALUES_AT_PATH + 1);
    const matches = withoutStrayLinks(reached, path.root, from).flatMap((match) => {
      const value = converted(match.value, source, path.root);
      return value === undefined ? [] : [{ ...match, value }];
    });
    if (source.list === "all" || source.list === "named") {
      const items = source.list === "all" ? matches : context.named(matches);
      const whole = items.length > 0 && reached.length <= MAX_VALUES_AT_PATH;
      return whole ? [{ value: items.map((match) => match.value), from }] : [];
    }
    return matches.map((match) => ({
      value: source.list === "one" ? [match.value] : match.value,
      from,
      ...(many && { at: { path, match } }),
    }));
  };
}

/** A link among lines of prose is a link in free text, and only a binding on `links` may fetch those. */
function withoutStrayLinks(matches: Match[], root: string, { result }: Answered): Match[] {
  const inText = root === "tokens" || root === "lines";
  if (!inText || !matches.some(({ value }) => isLink(value))) return matches;
  return listsOnlyLinks(result.text.slice(0, MAX_TEXT_CHARS)) ? matches : matches.filter(({ value }) => !isLink(value));
}

/** A server that sends a text block for each item gives a bare document when there is only one. */
function asListIfWanted(tree: Json | undefined, { root, steps }: Path): Json | undefined {
  return root === "$" && steps[0] === "[*]" && steps.length > 1 && isJsonObject(tree) ? [tree] : tree;
}

function converted(value: Json, { as, plus, only }: Partial<PathSource>, root: string): Json | undefined {
  const identity = valueIdentity(value);
  // An earlier call's argument may be passed on whatever it is; from a result we take only strings and numbers.
  if (identity === undefined) return root === "arguments" && !as && !plus && !only ? value : undefined;
  if (identity.length > MAX_VALUE_CHARS || (identity === "" && root !== "arguments")) return undefined;
  if (only && !isAbsolutePath(value)) return undefined;
  if (plus) return typeof value === "number" && Number.isSafeInteger(value + plus) ? value + plus : undefined;
  if (as === "string") return String(value);
  if (as === "number" && !isNumber(value)) {
    return /^-?(?:0|[1-9]\d*)(?:\.\d+)?$/.test(identity) ? exactNumber(identity) : undefined;
  }
  return value;
}
