// The only changes that the proxy makes to a server's answers. Every other byte stays as it is.
import { type Delivery, type Tolerance, toleranceOnceDeclared } from "../../core/predict/delivery.ts";
import type { Delivered } from "../../core/predict/offer.ts";
import { APPENDIX_KEY } from "../../core/sessions/appendix.ts";
import { isFields } from "../../mcp/message.ts";
import { appending, type Edit, removing, type Span, spanAt } from "../../mcp/spans.ts";
import { blockOf } from "../../runtime/block.ts";

const PROPERTY = `"${APPENDIX_KEY}":${JSON.stringify({
  type: "string",
  description: "Current results of related read-only calls that were made automatically.",
})}`;

/** Adds lookups to the answer to a `tools/call`. */
export function resultEdits(json: Buffer, lookups: Delivered[], delivery: Delivery): Edit[] {
  const result = spanAt(json, ["result"]);
  if (!result) return [];
  const quoted = JSON.stringify(blockOf(lookups));
  const block = `{"type":"text","text":${quoted}}`;
  const content = spanAt(json, ["content"], result);
  const structure = spanAt(json, ["structuredContent"], result);
  return [
    content ? appending(json, content, block) : appending(json, result, `"content":[${block}]`),
    ...(structure && delivery === "both" ? [appending(json, structure, `"${APPENDIX_KEY}":${quoted}`)] : []),
    ...(delivery === "unstructured" ? removing(json, result, "structuredContent") : []),
  ];
}

/** Makes room for lookups in the output schema of one listed tool, and says what the schema then allows. */
export function schemaEdits(json: Buffer, tool: Span, schema: unknown, delivery: Delivery): [Edit[], Tolerance?] {
  const root = delivery !== "text" && isFields(schema) ? spanAt(json, ["outputSchema"], tool) : undefined;
  if (root && delivery === "unstructured") return [removing(json, tool, "outputSchema"), "anything"];
  if (!root || toleranceOnceDeclared(schema) === "nothing") return [[]];
  const properties = spanAt(json, ["properties"], root);
  const edit = properties ? appending(json, properties, PROPERTY) : appending(json, root, `"properties":{${PROPERTY}}`);
  return [[edit], "our-key"];
}
