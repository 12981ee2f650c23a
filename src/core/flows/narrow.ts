import { entryOf } from "../../util/collections.ts";
import { featureKey, lookupsOf, saidIn, toolsLookedUp } from "./bindings.ts";
import type { Flow, FlowLookup } from "./format.ts";

/** The flow with only these lookups, and without the values in `map.ids` that only the others needed. */
export function narrowedTo(flow: Flow, lookups: { site: string; lookup: FlowLookup }[]): Flow {
  const sites = new Map<string, FlowLookup[]>();
  const fields = new Set<string>();
  for (const { site, lookup } of lookups) {
    entryOf(sites, site, () => []).push(lookup);
    for (const field of lookup.features ?? []) fields.add(featureKey(site, field));
  }
  const ids = Object.entries(flow.map.ids).filter(([field]) => fields.has(field));
  const narrowed = { ...flow, sites: Object.fromEntries(sites), map: { ...flow.map, ids: Object.fromEntries(ids) } };
  return withNeededTaggers(narrowed);
}

/** Drops the taggers and conditions that no lookup needs, and the words that no tagger is left to use. */
function withNeededTaggers(flow: Flow): Flow {
  if (!flow.on_prompt) return flow;
  const only = <Value>(record: Record<string, Value>, keys: string[]) =>
    Object.fromEntries(Object.entries(record).filter(([key]) => keys.includes(key)));
  const said = lookupsOf(flow).flatMap(({ lookup }) => saidIn(lookup.args));
  const only_after = only(flow.on_prompt.only_after, toolsLookedUp(flow));
  const steps = only(flow.on_prompt.steps, Object.values(only_after).flat(2));
  const on_prompt = { values: only(flow.on_prompt.values, said), only_after, steps };
  return { ...flow, on_prompt, map: said.length > 0 ? flow.map : { ids: flow.map.ids } };
}
