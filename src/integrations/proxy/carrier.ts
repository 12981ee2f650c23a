import { type Delivery, spaceIn, type Tolerance } from "../../core/predict/delivery.ts";
import { blockOf, type Delivered } from "../../core/predict/offer.ts";
import { APPENDIX_KEY } from "../../core/sessions/appendix.ts";
import type { HostBudget } from "../../core/sessions/budget.ts";
import type { ToolResult } from "../../core/sessions/episode.ts";
import { Frame } from "../../mcp/frame.ts";
import { fieldsOf } from "../../mcp/message.ts";
import { appending, type Edit, removing, spanAt, splice } from "../../mcp/spans.ts";
import type { Answer } from "./answers.ts";

/** The space for lookups in a server's answer. Undefined if they cannot be spliced in where the model would see them. */
export function spaceInAnswer(
  { frame, response }: Answer,
  result: ToolResult,
  host: { budget: HostBudget; tolerance: Tolerance; wanted: Delivery | undefined },
) {
  const { content = [] } = response.result ?? {};
  if (frame.isBatch || !Array.isArray(content)) return undefined;
  // Without text, the structure is the agent's only copy of its own result.
  const needsStructure = !result.attached && !content.some((block) => fieldsOf(block).type === "text");
  return spaceIn(
    result,
    host.budget,
    host.tolerance,
    host.wanted === "unstructured" && needsStructure ? "both" : host.wanted,
  );
}

/** The server's own bytes, with the lookups spliced in. */
export function carrying({ bytes, context }: Frame, lookups: Delivered[], delivery: Delivery): Frame {
  return new Frame(splice(bytes, editsFor(bytes, JSON.stringify(blockOf(lookups)), delivery)), context);
}

function editsFor(json: Buffer, quotedBlock: string, delivery: Delivery): Edit[] {
  const result = spanAt(json, ["result"]);
  if (!result) return [];
  const block = `{"type":"text","text":${quotedBlock}}`;
  const content = spanAt(json, ["content"], result);
  const structure = spanAt(json, ["structuredContent"], result);
  return [
    content ? appending(json, content, block) : appending(json, result, `"content":[${block}]`),
    ...(structure && delivery === "both" ? [appending(json, structure, `"${APPENDIX_KEY}":${quotedBlock}`)] : []),
    ...(delivery === "unstructured" ? removing(json, result, "structuredContent") : []),
  ];
}
