import type { JsonObject } from "../json/json.ts";
import type { Flow, FlowLookup, PathSource, Source, ValueSource } from "./format.ts";

/** What a lookup calls and where its arguments come from, without its statistics. */
export type Binding = Pick<FlowLookup, "tool" | "args"> & { site: string; defaults?: JsonObject };

const LIST_WORDS = { all: "all of ", named: "those that the user named of ", one: "a list of one of " };

/** A source in words, such as `list_things at $.things[*].id`. */
export function describeSource(source: Source, site: string): string {
  if ("constant" in source) return `the constant ${JSON.stringify(source.constant)}`;
  if ("fields" in source) return `{${describeArguments(source.fields, site)}}`;
  if ("template" in source) {
    return source.template
      .map((part) => (typeof part === "string" ? JSON.stringify(part) : describeSource(part, site)))
      .join(" + ");
  }
  const list = "take" in source ? `the first ${source.take} of ` : source.list ? LIST_WORDS[source.list] : "";
  if ("said" in source) return `${list}what the user typed${source.as ? ", as a number" : ""}`;
  if ("join" in source) return `${list}${site} at ${source.join.join(` + "${source.with}" + `)}`;
  const { tool, path, plus, as, split } = source;
  const part = split
    ? `, part ${split.part < 0 ? `${-split.part} from the end` : split.part + 1} at "${split.at}"`
    : "";
  const place = `${list}${tool ? `the latest ${tool}` : site} at ${path}`;
  return `${place}${part}${plus ? `, plus ${plus}` : ""}${as ? `, as a ${as}` : ""}`;
}

function describeArguments(args: Record<string, Source>, site: string): string {
  const parts = Object.entries(args).map(([name, source]) => `${name} ← ${describeSource(source, site)}`);
  return parts.sort().join("; ");
}

/** Names a binding in logs and reports. It stays the same when a flow is learned again. */
export function bindingName({ site, tool, args }: Binding): string {
  return `${site} → ${tool}(${describeArguments(args, site)})`;
}

/** Every lookup of a flow, with its site and name. */
export function lookupsOf(flow: Flow): { site: string; name: string; lookup: FlowLookup }[] {
  return Object.entries(flow.sites).flatMap(([site, lookups]) =>
    lookups.map((lookup) => ({ site, name: bindingName({ site, ...lookup }), lookup })),
  );
}

/** One argument, or one field of an argument that is an object. */
export interface Slot {
  arg: string;
  field?: string;
}

export function slotName({ arg, field }: Slot): string {
  return field === undefined ? arg : `${arg}.${field}`;
}

export function slotsOf(args: Binding["args"]): (Slot & { source: ValueSource })[] {
  return Object.entries(args).flatMap(([arg, source]) =>
    "fields" in source
      ? Object.entries(source.fields).map(([field, source]) => ({ arg, field, source }))
      : [{ arg, source }],
  );
}

/** Every source of a binding's values, also those inside a join or a template. */
export function sourcesIn(args: Binding["args"]): ValueSource[] {
  return slotsOf(args).flatMap(({ source }): ValueSource[] => {
    if ("join" in source) return source.join.map((path) => ({ path }));
    return "template" in source ? source.template.filter((part) => typeof part !== "string") : [source];
  });
}

export const pathsIn = (args: Binding["args"]): PathSource[] => sourcesIn(args).filter((source) => "path" in source);

/** The names of the taggers that a binding takes values from. */
export const saidIn = (args: Binding["args"]): string[] =>
  sourcesIn(args).flatMap((source) => ("said" in source ? source.said : []));

/** Whether a binding fetches links found in free text, which a stranger may have written. */
export function followsLinks({ args }: Pick<Binding, "args">): boolean {
  return pathsIn(args).some(({ path }) => path.startsWith("links"));
}

/** Whether a lookup can fetch a link that the user typed. */
export function followsTypedLinks({ on_prompt }: Flow, { args }: Pick<Binding, "args">): boolean {
  return saidIn(args).some((name) => on_prompt?.values[name]?.kinds.includes("link"));
}

/** Puts slots' values together as arguments. */
export function assemble<Value, Nested>(
  slots: (Slot & { value: Value })[],
  nest: (fields: Record<string, Value>) => Nested,
): Record<string, Value | Nested> {
  const fieldsOf = (arg: string) =>
    Object.fromEntries(slots.filter((slot) => slot.arg === arg).map(({ field = "", value }) => [field, value]));
  return Object.fromEntries(
    slots.map(({ arg, field, value }) => [arg, field === undefined ? value : nest(fieldsOf(arg))]),
  );
}

/** The tools that a flow may call. */
export function toolsLookedUp(flow: Flow): string[] {
  return [...new Set(lookupsOf(flow).map(({ lookup }) => lookup.tool))].sort();
}

/** What a user approves by putting these flows to use. */
export function approvalsOf(...flows: Flow[]): {
  approved_tools: string[];
  vouched_tools: string[];
  approved_on_prompt?: true;
} {
  const vouched = (flow: Flow) => toolsLookedUp(flow).filter((tool) => flow.tools[tool]?.read_by === "user");
  return {
    approved_tools: [...new Set(flows.flatMap(toolsLookedUp))].sort(),
    vouched_tools: [...new Set(flows.flatMap(vouched))].sort(),
    ...(flows.some((flow) => flow.on_prompt) && { approved_on_prompt: true }),
  };
}

export const featureKey = (site: string, field: string): string => `${site} ${field}`;
