import { entryOf } from "../../../util/collections.ts";
import { featureKey, lookupsOf } from "../../flows/bindings.ts";
import type { Flow, FlowLookup, ScoringMode } from "../../flows/format.ts";
import { type Path, parsePath } from "../../json/path.ts";
import { type CandidateFinder, candidateFinder } from "./candidates.ts";
import { stemsOf } from "../mentions/speech.ts";

/** A lookup of a flow, made ready to run. */
export interface Rule {
  name: string;
  site: string;
  lookup: FlowLookup;
  findCandidates: CandidateFinder;
  /** Log-odds by evidence, for each way of hearing in which the lookup is made at all. */
  weights: Partial<Record<ScoringMode, Map<string, number>>>;
  /** The words of the tool's name that tell it from the other tools. */
  nameWords: string[];
  /** Words from the tools' own names whose presence in the request counts as evidence. */
  cueWords: { word: string; fact: string }[];
  features: { field: string; path: Path; values: string[] }[];
}

export interface CompiledFlow {
  flow: Flow;
  rules: Map<string, Rule>;
  rulesAt: Map<string, Rule[]>;
}

export const SCORING_MODES: ScoringMode[] = ["with_conversation", "without_conversation"];

const CUE_FACT = /^the user says "(.+)"$/;
export const cueFact = (word: string): string => `the user says "${word}"`;
export const cueWordOf = (fact: string): string | undefined => CUE_FACT.exec(fact)?.[1];
/** The words of a name such as `getUserDetails` or `crm.find_user`. */
export function nameWordsOf(name: string): string[] {
  return [...new Set(stemsOf(name.replace(/([a-z])([A-Z])/g, "$1 $2").replaceAll("_", " ")))];
}

const plans = new WeakMap<Flow, CompiledFlow>();

export function compileFlow(flow: Flow): CompiledFlow {
  let plan = plans.get(flow);
  if (!plan) {
    plan = { flow, rules: new Map(), rulesAt: new Map() };
    for (const { site, name, lookup } of lookupsOf(flow)) {
      const rule = ruleOf(flow, site, name, lookup);
      plan.rules.set(name, rule);
      entryOf(plan.rulesAt, site, () => []).push(rule);
    }
    plans.set(flow, plan);
  }
  return plan;
}

function ruleOf(flow: Flow, site: string, name: string, lookup: FlowLookup): Rule {
  const weights: Rule["weights"] = {};
  for (const scoringMode of SCORING_MODES) {
    const own = lookup[scoringMode]?.weights;
    if (own) weights[scoringMode] = new Map(Object.entries({ ...flow.shared_weights[scoringMode], ...own }));
  }
  const facts = [...(weights.with_conversation?.keys() ?? [])];
  return {
    name,
    site,
    lookup,
    findCandidates: candidateFinder({ site, ...lookup }),
    weights,
    nameWords: distinctiveWords(lookup.tool, Object.keys(flow.tools)),
    cueWords: facts.flatMap((fact) => {
      const word = cueWordOf(fact);
      return word ? [{ word, fact }] : [];
    }),
    features: (lookup.features ?? []).flatMap((field) => {
      const path = parsePath(field);
      return path ? [{ field, path, values: flow.map.ids[featureKey(site, field)] ?? [] }] : [];
    }),
  };
}

const FILLER_WORDS = new Set("a all an and at by for from get in of on or the to with".split(" "));

export const isFiller = (word: string): boolean => FILLER_WORDS.has(word);

function distinctiveWords(tool: string, tools: string[]): string[] {
  const others = tools.filter((other) => other !== tool).map(nameWordsOf);
  const sharers = (word: string) => others.filter((words) => words.includes(word)).length;
  const words = nameWordsOf(tool).filter((word) => !isFiller(word));
  const fewest = Math.min(...words.map(sharers));
  return words.filter((word) => sharers(word) <= 2 * fewest + 1);
}
