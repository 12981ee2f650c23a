// The values that one source gives an argument.
import type { JoinSource, PathSource, SaidSource, TemplateSource, ValueSource } from "../../flows/format.ts";
import { exactNumber, isJsonObject, isNumber, type Json } from "../../json/json.ts";
import { hasWildcard, type Match, type Path, parsePath, select, sharedSteps } from "../../json/path.ts";
import { valueIdentity } from "../../json/values.ts";
import { MAX_TEXT_CHARS } from "../../results/limits.ts";
import { isLink, listsOnlyLinks } from "../../results/links.ts";
import type { Said } from "../mentions/said.ts";
import { type Answered, treeAt } from "./roots.ts";
import { fitsHole } from "./template.ts";

/** The most values read at one path, and the most calls that one result gives one binding. */
export const MAX_VALUES_AT_PATH = 200;
const MAX_VALUE_CHARS = 2048;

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

export interface Choice {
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

/** Extends each combination by the choices that come from the same record. */
export function combine(combinations: Choice[][], choices: Choice[]): Choice[][] {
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

export function chooser(source: ValueSource): (context: BindContext) => Choice[] {
  if ("constant" in source) return () => [{ value: source.constant }];
  if ("said" in source) return saidChooser(source);
  if ("template" in source) return templateChooser(source);
  return "path" in source ? pathChooser(source) : joinChooser(source);
}

function saidChooser({ said: name, list, as, only }: SaidSource): (context: BindContext) => Choice[] {
  return (context) => {
    const choices = context.said(name).flatMap((said) => {
      const value = converted(said.value, { as, only }, "message");
      return value === undefined ? [] : [{ value, said }];
    });
    if (list !== "all") return choices.map(({ value, said }) => ({ value: list ? [value] : value, said }));
    const together = choices.filter(({ said }) => said.age === choices[0]?.said.age);
    const [weakest] = together.toSorted((a, b) => a.said.chance - b.said.chance);
    return weakest ? [{ value: together.map(({ value }) => value), said: weakest.said }] : [];
  };
}

function templateChooser({ template }: TemplateSource): (context: BindContext) => Choice[] {
  const parts = template.map((part, i) => {
    if (typeof part === "string") return () => [{ value: part }];
    const choose = chooser(part);
    return (context: BindContext) => choose(context).filter(({ value }) => fitsHole(value, template, i));
  });
  return (context) =>
    parts
      .reduce<Choice[][]>((combinations, choose) => combine(combinations, choose(context)), [[]])
      .flatMap((choices) => {
        const value = choices.map((choice) => String(choice.value)).join("");
        const [start] = choices;
        // Typed words that are no link must not become one by being put together.
        if (start?.said && isLink(value) && !isLink(start.value)) return [];
        const { said, ...filled }: Choice = Object.assign({}, ...choices);
        return { ...filled, value, said: said && { ...said, value } };
      });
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
  const others = (source.same_as ?? []).flatMap((text) => parsePath(text) ?? []);
  return (context) => {
    const from = source.tool === undefined ? context.site : context.latest(source.tool);
    if (!from) return [];
    const reach = (at: Path) => select(asListIfWanted(treeAt(from, at.root), at), at.steps, MAX_VALUES_AT_PATH + 1);
    const reached = reach(path);
    const rivals = others.map((other) => reach(other).map((match) => ({ path: other, match })));
    const agrees = (match: Match) =>
      rivals.every((places) =>
        places.some(
          (place) =>
            sameRecord({ path, match }, place) && valueIdentity(place.match.value) === valueIdentity(match.value),
        ),
      );
    const matches = withoutStrayLinks(reached, path.root, from).flatMap((match) => {
      const value = agrees(match) ? converted(match.value, source, path.root) : undefined;
      return value === undefined ? [] : [{ ...match, value }];
    });
    if (source.list === "all" || source.list === "named") {
      const items = source.list === "all" ? matches.slice(0, source.take) : context.named(matches);
      const whole = items.length > 0 && (source.take !== undefined || reached.length <= MAX_VALUES_AT_PATH);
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

function converted(whole: Json, { as, plus, only, split }: Partial<PathSource>, root: string): Json | undefined {
  const isCut = split && typeof whole === "string" && whole.includes(split.at);
  const value = isCut ? whole.split(split.at).at(split.part) : split ? undefined : whole;
  if (value === undefined) return undefined;
  const identity = valueIdentity(value);
  // An earlier call's argument may be passed on whatever it is; from a result we take only strings and numbers.
  if (identity === undefined) return root === "arguments" && !as && !plus && !only ? value : undefined;
  if (identity.length > MAX_VALUE_CHARS || (identity === "" && root !== "arguments")) return undefined;
  if (only && !(only === "digits" ? /^\d+$/.test(identity) : isAbsolutePath(value))) return undefined;
  if (plus) return typeof value === "number" && Number.isSafeInteger(value + plus) ? value + plus : undefined;
  if (as === "string") return String(value);
  if (as === "number" && !isNumber(value)) {
    return /^-?(?:0|[1-9]\d*)(?:\.\d+)?$/.test(identity) ? exactNumber(identity) : undefined;
  }
  return value;
}
