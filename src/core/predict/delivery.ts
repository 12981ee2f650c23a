// Where lookups can go in a result, and how much room they have there. The proxy, the library and replay all ask here.
import { isJsonObject, type Json, stringifyJson } from "../json/json.ts";
import { APPENDIX_KEY } from "../sessions/appendix.ts";
import type { HostBudget } from "../sessions/budget.ts";
import type { ToolResult } from "../sessions/episode.ts";

/** Where a result carries lookups: in its text and its structure, in its text, or in its text with no structure. */
export const DELIVERIES = ["both", "text", "unstructured"] as const;
export type Delivery = (typeof DELIVERIES)[number];

/** What a host that checks results against a tool's `outputSchema` would accept. */
export type Tolerance = "anything" | "our-key" | "nothing";

/** How much may be added to a result. */
export interface Space {
  delivery: Delivery;
  size: number;
  /** The size of a text, as the host counts it. */
  measure(text: string): number;
}

export const NO_SPACE: Space = { delivery: "text", size: 0, measure: (text) => text.length };

/** What our key takes in `structuredContent`, beside its text. */
const KEY_CHARS = `,"${APPENDIX_KEY}":""`.length;

/** At the root of a schema, each of these could refuse a key whatever `properties` says. */
const UNSURE_KEYWORDS = [
  ...["$ref", "$dynamicRef", "$recursiveRef", "allOf", "oneOf", "anyOf", "not", "if", "enum", "const"],
  ...["maxProperties", "propertyNames", "patternProperties", "dependencies", "dependentSchemas"],
];

/** What an output schema accepts once the proxy has declared its key there, if it can. */
export function toleranceOnceDeclared(schema: unknown): Tolerance {
  if (schema === undefined || schema === null) return "anything";
  if (!isJsonObject(schema)) return "nothing";
  const { type = "object", properties = {} } = schema;
  const takesKey = type === "object" && isJsonObject(properties) && !(APPENDIX_KEY in properties);
  return takesKey && !UNSURE_KEYWORDS.some((keyword) => keyword in schema) ? "our-key" : "nothing";
}

/** What an output schema accepts as it stands. */
export function toleranceOf(schema: unknown): Tolerance {
  const isOpen = (rule: Json = true) => rule === true || (isJsonObject(rule) && Object.keys(rule).length === 0);
  const isClosed =
    isJsonObject(schema) && !(isOpen(schema.additionalProperties) && isOpen(schema.unevaluatedProperties));
  return isClosed ? "nothing" : toleranceOnceDeclared(schema);
}

/** The space for lookups in a result. Undefined if the model would not see them. */
export function spaceIn(
  result: ToolResult,
  budget: HostBudget,
  tolerance: Tolerance,
  wanted: Delivery = "both",
): Space | undefined {
  const delivery = deliveryOf(result, budget, tolerance, wanted);
  if (!delivery) return undefined;
  const sizeOf = measureOf(budget);
  const textSize = sizeOf(result.attached ? `${result.text}\n${result.attached}` : result.text);
  if (delivery !== "both") return { delivery, size: budget.size - textSize, measure: sizeOf };
  // A host shows the text or the structure, never both, so the larger of the two must fit.
  const size = budget.size - Math.max(textSize, structureSize(result, sizeOf) + KEY_CHARS);
  return { delivery, size, measure: (text) => sizeOf(JSON.stringify(text)) - 2 };
}

/** The space for lookups that are added to a user's message. */
export function spaceOnMessage(budget: HostBudget): Space {
  return { delivery: "text", size: budget.message ?? budget.size, measure: measureOf(budget) };
}

const measureOf =
  ({ unit }: HostBudget) =>
  (text: string) =>
    unit === "bytes" ? Buffer.byteLength(text) : text.length;

function deliveryOf({ structured }: ToolResult, { shows }: HostBudget, tolerance: Tolerance, wanted: Delivery) {
  if (wanted === "text" || shows === "text" || structured === undefined) return "text";
  if (wanted === "unstructured" && tolerance === "anything") return "unstructured";
  if (tolerance !== "nothing" && isJsonObject(structured) && !(APPENDIX_KEY in structured)) return "both";
  return shows === "structure" ? undefined : "text";
}

function structureSize({ structured = null }: ToolResult, sizeOf: (text: string) => number): number {
  try {
    return sizeOf(stringifyJson(structured));
  } catch {
    // It nests deeper than the stack.
    return Number.POSITIVE_INFINITY;
  }
}
