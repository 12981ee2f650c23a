import { APPENDIX_KEY } from "../../../core/sessions/appendix.ts";
import { Frame } from "../../../mcp/frame.ts";
import { type Fields, fieldsOf, isFields, textOf } from "../../../mcp/message.ts";
import { appending, type Edit, removing, spanAt, splice } from "../../../mcp/spans.ts";
import type { Answer } from "../assist/own-requests.ts";
import type { HostProfile } from "./host-profile.ts";
import type { Delivery, Tolerance } from "./output-schemas.ts";

/** What our key takes in `structuredContent`, beside its text. */
const KEY_CHARS = `,"${APPENDIX_KEY}":""`.length;

/** A result that lookups can be added to. */
export interface Carrier {
  delivery: Delivery;
  /** The room for the block, in the unit of `measure`. */
  room: number;
  measure(text: string): number;
  /** The server's own bytes, with the block spliced in. */
  carrying(block: string): Frame;
}

export interface Circumstances {
  wanted: Delivery;
  host: HostProfile;
  tolerance: Tolerance;
}

/** How a complete, successful result can carry lookups so that the model sees them. Undefined if it cannot. */
export function carrierOf({ frame, response }: Answer, circumstances: Circumstances): Carrier | undefined {
  const { result } = response;
  const { content = [] } = result ?? {};
  if (!result || frame.isBatch || !Array.isArray(content)) return undefined;
  const texts = content.map(fieldsOf).flatMap(({ text, resource }) => textOf(text ?? fieldsOf(resource).text) ?? []);
  const delivery = deliveryOf(result, texts.length > 0, circumstances);
  if (!delivery) return undefined;

  const { host } = circumstances;
  const size = (text: string) => (host.countsBytes ? Buffer.byteLength(text) : text.length);
  const textSize = size(texts.join("\n"));
  // A host shows the text or the structure, never both, so the larger of the two must fit.
  const structure = delivery === "both" ? frame.textAt(response, ["result", "structuredContent"]) : undefined;
  return {
    delivery,
    room: host.maxChars - (structure === undefined ? textSize : Math.max(textSize, size(structure) + KEY_CHARS)),
    measure: delivery === "both" ? (text) => size(JSON.stringify(text)) - 2 : size,
    carrying: (block) =>
      new Frame(splice(frame.bytes, editsFor(frame.bytes, JSON.stringify(block), delivery)), frame.context),
  };
}

function deliveryOf(
  result: Fields,
  hasText: boolean,
  { wanted, host, tolerance }: Circumstances,
): Delivery | undefined {
  const structured = result.structuredContent;
  if (wanted === "text" || structured === undefined || structured === null) return "text";
  // Without text, the structure is the agent's only copy of its own result.
  if (wanted === "unstructured" && tolerance === "anything" && hasText) return "unstructured";
  if (tolerance !== "nothing" && isFields(structured) && !(APPENDIX_KEY in structured)) return "both";
  return host.structuredFirst ? undefined : "text";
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

/** Whether text alone does justice to a lookup's result, so that the agent can be told not to repeat the call. */
export function isAllText({ response }: Answer): boolean {
  const { content = [] } = response.result ?? {};
  const isForTheModel = (audience: unknown) => !Array.isArray(audience) || audience.includes("assistant");
  return (
    Array.isArray(content) &&
    content
      .map(fieldsOf)
      .every(({ type, annotations }) => type === "text" && isForTheModel(fieldsOf(annotations).audience))
  );
}
