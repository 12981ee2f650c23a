import { type Delivery, type Tolerance, toleranceOf, toleranceOnceDeclared } from "../../core/predict/delivery.ts";
import { APPENDIX_KEY } from "../../core/sessions/appendix.ts";
import { Frame } from "../../mcp/frame.ts";
import { fieldsOf, isFields, textOf } from "../../mcp/message.ts";
import { appending, childrenOf, type Edit, removing, type Span, spanAt, splice } from "../../mcp/spans.ts";
import { MAX_TOOLS } from "../../mcp/tool-pages.ts";
import { RecentMap } from "../../util/recent-map.ts";
import type { Answer } from "./answers.ts";

const PROPERTY = `"${APPENDIX_KEY}":${JSON.stringify({
  type: "string",
  description: "Current results of related read-only calls that were made automatically.",
})}`;

/** Makes room for our key in the tool lists that pass to one host, and remembers what that host was given. */
export class OutputSchemas {
  readonly #given = new RecentMap<string, Tolerance>(MAX_TOOLS);

  /** Undefined for a tool that the host has not listed through us. It may hold a cached, strict schema. */
  given(tool: string): Tolerance | undefined {
    return this.#given.get(tool);
  }

  /** The page of `tools/list` to send in place of the server's, if any of it must change for these deliveries. */
  adapt({ frame, response }: Answer, deliveryOf: (tool: string) => Delivery): Frame | undefined {
    const tools = response.result?.tools;
    if (!Array.isArray(tools)) return undefined;
    const list = frame.isBatch ? undefined : spanAt(frame.bytes, ["result", "tools"]);
    const spans = list ? childrenOf(frame.bytes, list, tools.length) : [];
    const edits = tools.map(fieldsOf).flatMap(({ name, outputSchema }, i) => {
      const [span, tool] = [spans[i], textOf(name) ?? ""];
      const change = span && changeOf(frame.bytes, span, outputSchema, deliveryOf(tool));
      this.#given.set(tool, change?.tolerance ?? toleranceOf(outputSchema));
      return change?.edits ?? [];
    });
    return edits.length > 0 ? new Frame(splice(frame.bytes, edits), frame.context) : undefined;
  }
}

function changeOf(
  json: Buffer,
  tool: Span,
  schema: unknown,
  delivery: Delivery,
): { edits: Edit[]; tolerance: Tolerance } | undefined {
  const root = delivery !== "text" && isFields(schema) ? spanAt(json, ["outputSchema"], tool) : undefined;
  if (!root) return undefined;
  if (delivery === "unstructured") return { edits: removing(json, tool, "outputSchema"), tolerance: "anything" };
  if (toleranceOnceDeclared(schema) === "nothing") return undefined;
  const properties = spanAt(json, ["properties"], root);
  const edit = properties ? appending(json, properties, PROPERTY) : appending(json, root, `"properties":{${PROPERTY}}`);
  return { edits: [edit], tolerance: "our-key" };
}
