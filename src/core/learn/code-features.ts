import { entryOf, sumOf } from "../../util/collections.ts";
import { byText } from "../../util/text.ts";
import { type Binding, pathsIn } from "../flows/bindings.ts";
import { MESSAGE_SITE } from "../flows/format.ts";
import { formatPath, hasWildcard, type Path, parsePath, sharedSteps } from "../json/path.ts";
import { STAND_IN_PATTERN, valueIdentity, valuesIn } from "../json/values.ts";
import { featureValue, plainClass } from "../predict/state/features.ts";
import type { Case } from "./cases.ts";
import type { FieldNames } from "./fields.ts";

const MAX_FEATURES_PER_BINDING = 2;
const MAX_FEATURE_VALUES = 8;
const MAX_FIELD_DEPTH = 3;
const MAX_FIELDS_TRIED = 40;
/** A value enters the flow only from this many sessions that opened differently and records that differ. */
const MIN_OWNERS = 5;
/** In nats, on tasks that the counts did not see. */
const MIN_GAIN = 1;
const SMOOTHING = 2;
/**
 * An address, a path, a link, a long number, or the hash of one in a redacted copy. Sessions that open on different
 * records can still be one customer's, so no count clears these.
 */
const LOOKS_PERSONAL = new RegExp(String.raw`@|^[~/]|\\|://|(?:\d\D*){5}|${STAND_IN_PATTERN}`);

export interface CodeFeature {
  field: string;
  values: string[];
}

/** The fields of a binding's source that have a few common values, and that help to tell when the agent wants the call. */
export function codeFeatures(binding: Binding, cases: Case[], fields: FieldNames): CodeFeature[] {
  if (binding.site === MESSAGE_SITE) return [];
  const baseline = heldOutLikelihood(
    cases,
    cases.map(() => ""),
  );
  const scored = fieldsToTry(binding, cases, fields).flatMap((path) => {
    const found = cases.map(({ source, call }) => featureValue(path, source, call));
    const identities = found.map((value) => (plainClass(value) ? undefined : valueIdentity(value ?? null)));
    if (new Set(identities.filter(Boolean)).size > MAX_FEATURE_VALUES) return [];
    const values = commonValues(cases, identities);
    const classes = found.map((value, i) => plainClass(value) ?? String(values.indexOf(identities[i] ?? "")));
    const gain = heldOutLikelihood(cases, classes) - baseline;
    return gain >= MIN_GAIN ? [{ field: formatPath(path), values, gain }] : [];
  });
  return scored
    .sort((a, b) => b.gain - a.gain || byText(a.field, b.field))
    .slice(0, MAX_FEATURES_PER_BINDING)
    .map(({ field, values }) => ({ field, values }));
}

/** Fields of the whole result, and fields of the record that the call's value stands in. */
function fieldsToTry(binding: Binding, cases: Case[], fields: FieldNames): Path[] {
  const bound = pathsIn(binding.args).flatMap(({ path, list }) => (list === "all" ? [] : (parsePath(path) ?? [])));
  const inRecord = (path: Path) =>
    bound.some((other) => sharedSteps(path, other) > path.steps.findLastIndex((step) => typeof step === "string"));
  const paths = new Map<string, Path>();
  for (const source of [...new Set(cases.map((each) => each.source))].slice(0, 20)) {
    fields.walk(source, (_, pathOf) => {
      const path = pathOf();
      if (path.root !== "$" || path.steps.length > MAX_FIELD_DEPTH || typeof path.steps.at(-1) === "string") return;
      if (!hasWildcard(path) || inRecord(path)) paths.set(formatPath(path), path);
    });
  }
  return [...paths.values()].sort((a, b) => a.steps.length - b.steps.length).slice(0, MAX_FIELDS_TRIED);
}

/** The values that many different people's records share. One returning customer's name or address is not among them. */
function commonValues(cases: Case[], identities: (string | undefined)[]): string[] {
  const owners = new Map<string, { openings: Set<string>; records: Set<string>; passed: boolean }>();
  for (const [i, { session, source }] of cases.entries()) {
    const value = identities[i];
    if (!value || LOOKS_PERSONAL.test(value)) continue;
    const owner = entryOf(owners, value, () => ({
      openings: new Set<string>(),
      records: new Set<string>(),
      passed: false,
    }));
    const { opening } = session;
    owner.openings.add(opening?.key ?? "");
    owner.records.add(source.key);
    owner.passed ||= valuesIn(opening?.args ?? null, 32).includes(value);
  }
  const common = [...owners].filter(
    ([, { openings, records, passed }]) => !passed && Math.min(openings.size, records.size) >= MIN_OWNERS,
  );
  return common.map(([value]) => value).sort(byText);
}

/** The log-likelihood of each task's cases under counts, by class, from all the other tasks. */
function heldOutLikelihood(cases: Case[], classes: string[]): number {
  const tallies = new Map<string, { wanted: number; all: number }>();
  const tally = (key: string) => entryOf(tallies, key, () => ({ wanted: 0, all: 0 }));
  const keysOf = ({ session }: Case, i: number) => [
    "",
    `task ${session.task}`,
    `=${classes[i]}`,
    `task ${session.task}=${classes[i]}`,
  ];
  for (const [i, each] of cases.entries()) {
    for (const counts of keysOf(each, i).map(tally)) {
      counts.all += each.session.weight;
      if (each.wanted) counts.wanted += each.session.weight;
    }
  }
  return sumOf(cases.entries(), ([i, each]) => {
    const [all, ownTask, inClass, ownInClass] = keysOf(each, i).map(tally);
    if (!all || !ownTask || !inClass || !ownInClass) return 0;
    const base = (all.wanted - ownTask.wanted + 0.5) / (all.all - ownTask.all + 1);
    const chance = (inClass.wanted - ownInClass.wanted + SMOOTHING * base) / (inClass.all - ownInClass.all + SMOOTHING);
    return each.session.weight * Math.log(each.wanted ? chance : 1 - chance);
  });
}
