import { entryOf, groupBy } from "../../util/collections.ts";
import { byText } from "../../util/text.ts";
import { assemble, bindingName, followsLinks, slotName } from "../flows/bindings.ts";
import { MESSAGE_SITE, type Source, type ValueSource } from "../flows/format.ts";
import type { Json } from "../json/json.ts";
import { type BoundCall, compileBinding } from "../predict/binding/bind.ts";
import { namedMatches } from "../predict/mentions/naming.ts";
import { Speech } from "../predict/mentions/speech.ts";
import type { RecordedCall } from "../replay/recording.ts";
import { callKey } from "../sessions/episode.ts";
import { defaultsOf, type Tool } from "../sessions/tool.ts";
import { constantSource, isImpersonal, mayCount, recordNumbers, schemaOf } from "./constants.ts";
import type { Explanation } from "./explanation.ts";
import type { FieldNames } from "./fields.ts";
import { type Filled, filledSlots, Sightings, soughtValues } from "./propose.ts";
import { saidSources } from "./taggers.ts";
import { templatesFor } from "./templates.ts";
import type { SiteInSession, TrainingSession } from "./training-session.ts";

const MAX_ANCHOR_AGE_CALLS = 24;
const MAX_PROPOSALS_PER_ANCHOR = 24;
const MAX_SLOTS = 12;

export interface Permissions {
  tools: Map<string, Tool>;
  /** `TOOL.ARG`, for each argument that may be any constant. */
  constants: ReadonlySet<string>;
  followLinks: boolean;
}

interface Anchor {
  sightings: Sightings;
  context: SiteInSession;
  /** The latest call of each tool before it. */
  before: Map<string, Sightings>;
  bound: Map<string, BoundCall[]>;
}

/** What may go into a binding that one session suggests. */
interface Limits extends Permissions {
  fields: FieldNames;
  recordNumbers: ReadonlySet<string>;
}

interface Option {
  source: ValueSource;
  anchored?: boolean;
  needs?: string;
}

/** Finds every binding that would have given one of the agent's reads from what it had seen before. */
export function discover(trainingSet: TrainingSession[], fields: FieldNames, permissions: Permissions): Explanation[] {
  const found = new Map<string, Explanation & { bind: ReturnType<typeof compileBinding> }>();
  for (const session of trainingSet) {
    const isTarget = (call: RecordedCall) => call.fresh && call.result?.failed === false;
    const sought = soughtValues(session.calls.filter(isTarget));
    const limits = { ...permissions, fields, recordNumbers: recordNumbers(session.calls, permissions.tools) };
    const user = new Speech();
    const latest = new Map<string, Sightings>();
    const sitesAt = groupBy(session.sites, ({ position }) => position);
    let anchors: Anchor[] = [];

    const explain = (call: RecordedCall, anchor: Anchor) => {
      const justBefore = anchor.context.position === anchors.at(-1)?.context.position;
      for (const { binding, needs } of proposals(call, anchor, justBefore, limits)) {
        const name = bindingName(binding);
        const entry = found.get(name) ?? {
          binding,
          name,
          needs,
          explains: [],
          gave: 0,
          exact: 0,
          bind: compileBinding(binding),
        };
        const firstUse = !anchor.bound.has(name);
        const calls = entryOf(anchor.bound, name, () =>
          entry.bind({ ...anchor.context, named: (matches) => namedMatches(matches, user) }),
        );
        if (firstUse) entry.gave += calls.length;
        const same = entry.explains.at(-1)?.call !== call && calls.find(({ key }) => key === call.key);
        if (!same) continue;
        if (!binding.defaults || callKey(same) === callKey(call)) entry.exact++;
        entry.explains.push({ session, call });
        found.set(name, entry);
      }
    };

    for (const [index, entry] of session.entries.entries()) {
      if (entry.kind === "user") user.add(entry.text);
      if (entry.kind === "gap") anchors = [];
      const targets = "calls" in entry ? entry.calls.filter(isTarget) : [];
      for (const call of targets) for (const anchor of anchors) explain(call, anchor);
      for (const context of sitesAt.get(index) ?? []) {
        const isMessage = context.site.tool === MESSAGE_SITE;
        // A message's lookups take their values from the earlier messages too.
        if (isMessage) anchors = anchors.filter((anchor) => anchor.context.site.tool !== MESSAGE_SITE);
        const sightings = new Sightings(context.site, isMessage ? new Set() : sought, fields);
        anchors.push({ sightings, context, before: new Map(latest), bound: new Map() });
        if (!isMessage) latest.set(context.site.tool, sightings);
      }
      anchors = anchors.slice(-MAX_ANCHOR_AGE_CALLS);
    }
  }
  return [...found.values()].sort((a, b) => byText(a.name, b.name));
}

/** The bindings on one earlier call that might give this one. A call with no source is tied to the turn before it. */
function proposals(call: RecordedCall, anchor: Anchor, justBefore: boolean, limits: Limits) {
  const slots = filledSlots(call).sort((a, b) => byText(slotName(a), slotName(b)));
  if (slots.length > MAX_SLOTS || !mayBeNamed(anchor.sightings.call.tool, call.tool, slots, limits)) return [];
  const onMessage = anchor.context.site.tool === MESSAGE_SITE;
  const own = slots.map((slot) => {
    const sourcesOf = (value: Json) =>
      onMessage ? saidSources({ ...slot, value }, call.tool, anchor.context) : anchor.sightings.pathSources(value);
    const found = onMessage ? sourcesOf(slot.value) : anchor.sightings.sourcesFor(slot, call.tool);
    return found.length > 0 ? found : templatesFor(slot, limits.tools.get(call.tool), sourcesOf);
  });
  if (!justBefore && own.every((sources) => sources.length === 0)) return [];
  let combinations: Option[][] = [[]];
  for (const [i, slot] of slots.entries()) {
    const options = optionsFor(slot, own[i] ?? [], call.tool, anchor, limits);
    combinations = combinations.flatMap((chosen) => options.map((option) => [...chosen, option]));
    combinations = combinations.slice(0, MAX_PROPOSALS_PER_ANCHOR);
  }
  return combinations.flatMap((options) => {
    const constant = options.every(({ source }) => "constant" in source);
    if (constant ? !justBefore : !options.some((option) => option.anchored)) return [];
    const filled = slots.flatMap((slot, i) => (options[i] ? [{ ...slot, value: options[i].source }] : []));
    const args = assemble<ValueSource, Source>(filled, (fields) => ({ fields }));
    const binding = {
      site: anchor.sightings.call.tool,
      tool: call.tool,
      args,
      defaults: defaultsOf(limits.tools.get(call.tool)),
    };
    const needs = options.flatMap((option) => option.needs ?? []);
    if (followsLinks(binding) && !limits.followLinks) needs.push("--follow-links");
    return [{ binding, needs: [...new Set(needs)] }];
  });
}

/** Whether a flow may hold a call's names. An argument's keys can be data, and a flow's reader drops `__proto__`. */
function mayBeNamed(site: string, tool: string, slots: Filled[], { tools, fields }: Limits): boolean {
  if ([site, tool, ...slots.flatMap(({ arg, field }) => [arg, field])].includes("__proto__")) return false;
  return slots.every(
    (slot) => slot.field === undefined || fields.isShared(tool, slot.field) || schemaOf(tools.get(tool), slot),
  );
}

function optionsFor(slot: Filled, own: ValueSource[], tool: string, anchor: Anchor, limits: Limits): Option[] {
  const flag = `${tool}.${slot.arg}`;
  const impersonal = isImpersonal(slot, limits.tools.get(tool), limits.recordNumbers);
  const allowed = impersonal || limits.constants.has(flag);
  const source = constantSource(slot.value, !impersonal);
  const constant = source ? [{ source, ...(!allowed && { needs: `--constant ${flag}` }) }] : [];
  const anchored = own
    .filter((source) => !("plus" in source) || mayCount(slot, limits.recordNumbers))
    .map((source) => ({
      source,
      anchored: true,
      ...("named_by_user" in source && !limits.constants.has(flag) && { needs: `--constant ${flag}` }),
    }));
  // A text that the source holds was taken from there, even if the server also names it.
  if (anchored.length > 0 && impersonal && typeof slot.value === "string" && slot.value !== "") return anchored;
  if (anchored.length > 0) return allowed ? [...constant, ...anchored] : [...anchored, ...constant];
  const others = [...anchor.before.values()].filter((other) => other.call.tool !== anchor.sightings.call.tool);
  const earlier = others.flatMap((other) => other.sourcesForLater(slot)).map((source) => ({ source }));
  const said = saidSources(slot, tool, anchor.context).map((source) => ({ source }));
  return [...earlier.slice(0, 3), ...said, ...constant];
}
