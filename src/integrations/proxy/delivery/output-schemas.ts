import { APPENDIX_KEY } from "../../../core/sessions/appendix.ts";
import { Frame } from "../../../mcp/frame.ts";
import { type Fields, fieldsOf, isFields, textOf } from "../../../mcp/message.ts";
import { appending, childrenOf, type Edit, removing, type Span, spanAt, splice } from "../../../mcp/spans.ts";
import { MAX_TOOLS } from "../../../mcp/tool-pages.ts";
import { RecentMap } from "../../../util/recent-map.ts";
import type { Answer } from "../assist/own-requests.ts";
import type { Options } from "../options.ts";

export type Delivery = NonNullable<Options["flowDelivery"]>;

/** What a host that checks results against a tool's `outputSchema` would accept. */
export type Tolerance = "anything" | "our-key" | "nothing";

const PROPERTY = `"${APPENDIX_KEY}":${JSON.stringify({
  type: "string",
  description: "Current results of related read-only calls that were made automatically.",
})}`;

/** At the root, each of these could refuse a key whatever `properties` says. */
const UNSURE_KEYWORDS = [
  ...["$ref", "$dynamicRef", "$recursiveRef", "allOf", "oneOf", "anyOf", "not", "if", "enum", "const"],
  ...["maxProperties", "propertyNames", "patternProperties", "dependencies", "dependentSchemas"],
];

function isPlain(schema: Fields): boolean {
  const { type = "object", properties = {} } = schema;
  return (
    type === "object" &&
    isFields(properties) &&
    !(APPENDIX_KEY in properties) &&
    !UNSURE_KEYWORDS.some((keyword) => keyword in schema)
  );
}

export function toleranceOf(schema: unknown): Tolerance {
  if (schema === undefined || schema === null) return "anything";
  if (!isFields(schema) || !isPlain(schema)) return "nothing";
  const open = (rule: unknown = true) => rule === true || (isFields(rule) && Object.keys(rule).length === 0);
  return open(schema.additionalProperties) && open(schema.unevaluatedProperties) ? "our-key" : "nothing";
}

/** Makes room for our key in the tool lists that pass to one host, and remembers what that host was given. */
export class OutputSchemas {
  readonly #delivery: Delivery;
  readonly #given = new RecentMap<string, Tolerance>(MAX_TOOLS);

  constructor(delivery: Delivery) {
    this.#delivery = delivery;
  }

  /** Undefined for a tool that the host has not listed through us. It may hold a cached, strict schema. */
  given(tool: string): Tolerance | undefined {
    return this.#given.get(tool);
  }

  /** The page of `tools/list` to send in place of the server's, if any of it must change. */
  adapt({ frame, response }: Answer, carries: (tool: string) => boolean): Frame | undefined {
    const tools = response.result?.tools;
    if (!Array.isArray(tools)) return undefined;
    const list = frame.isBatch || this.#delivery === "text" ? undefined : spanAt(frame.bytes, ["result", "tools"]);
    const spans = list ? childrenOf(frame.bytes, list, tools.length) : [];
    const edits = tools.map(fieldsOf).flatMap(({ name, outputSchema }, i) => {
      const span = spans[i];
      const change = span && carries(textOf(name) ?? "") && this.#change(frame.bytes, span, outputSchema);
      this.#given.set(textOf(name) ?? "", change ? change.tolerance : toleranceOf(outputSchema));
      return change ? change.edits : [];
    });
    return edits.length > 0 ? new Frame(splice(frame.bytes, edits), frame.context) : undefined;
  }

  #change(json: Buffer, tool: Span, schema: unknown): { edits: Edit[]; tolerance: Tolerance } | undefined {
    const root = spanAt(json, ["outputSchema"], tool);
    if (!root || !isFields(schema)) return undefined;
    if (this.#delivery === "unstructured")
      return { edits: removing(json, tool, "outputSchema"), tolerance: "anything" };
    if (!isPlain(schema)) return undefined;
    const properties = spanAt(json, ["properties"], root);
    const edit = properties
      ? appending(json, properties, PROPERTY)
      : appending(json, root, `"properties":{${PROPERTY}}`);
    return { edits: [edit], tolerance: "our-key" };
  }
}
