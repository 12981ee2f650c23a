import { entryOf } from "../../util/collections.ts";
import { featureKey } from "./bindings.ts";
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
  return { ...flow, sites: Object.fromEntries(sites), map: { ids: Object.fromEntries(ids) } };
}
