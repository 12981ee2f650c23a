import { featureKey } from "../../flows/bindings.ts";
import type { EvidenceId, FieldClass } from "../../flows/evidence.ts";
import type { Flow } from "../../flows/format.ts";
import type { Json } from "../../json/json.ts";
import { hasWildcard, type Path, parsePath, select } from "../../json/path.ts";
import { valueIdentity } from "../../json/values.ts";
import type { BoundCall } from "../binding/bind.ts";
import { type Answered, treeAt } from "../binding/roots.ts";
import { MAX_VALUES_AT_PATH } from "../binding/sources.ts";

/** A field of a lookup's source that counts as evidence, with the values of it that `map.ids` holds. */
export interface Feature {
  field: string;
  path: Path;
  values: string[];
}

export function featuresOf(ids: Flow["map"]["ids"], site: string, fields: string[] = []): Feature[] {
  return fields.flatMap((field) => {
    const path = parsePath(field);
    return path ? [{ field, path, values: ids[featureKey(site, field)] ?? [] }] : [];
  });
}

/** The classes of value that say nothing of anyone, and so need no entry in `map.ids`. */
export function plainClass(value: Json | undefined): FieldClass | undefined {
  if (value === undefined || value === null) return "absent";
  if (typeof value === "boolean") return `${value}`;
  if (Array.isArray(value)) return (["empty", "one-item", "two-items"] as const)[value.length] ?? "several-items";
  return undefined;
}

/** A field of the source, or, for a path with wildcards, of the call's own record in it. */
export function featureValue(path: Path, source: Answered, { place }: Pick<BoundCall, "place">): Json | undefined {
  const matches = select(treeAt(source, path.root), path.steps, MAX_VALUES_AT_PATH);
  if (!hasWildcard(path)) return matches[0]?.value;
  const depth = path.steps.findLastIndex((step) => typeof step === "string");
  return matches.find(({ trail }) => trail.every((step, i) => i > depth || step === place?.trail[i]))?.value;
}

/** The code features of one call: facts such as `field:$.state=2`, where 2 is a position in `map.ids`. */
export function featureFacts(features: Feature[], source: Answered, call: BoundCall): EvidenceId[] {
  return features.map(({ field, path, values }) => {
    const value = featureValue(path, source, call);
    const position = values.indexOf(valueIdentity(value ?? null) ?? "");
    return `field:${field}=${plainClass(value) ?? (position < 0 ? "other" : position + 1)}` as const;
  });
}
