import { plainName } from "../../core/flows/servers.ts";
import type { EntryTags, Sink } from "../../runtime/events.ts";
import type { PackedCall, PackedResult } from "./messages.ts";

/** Logs a lookup that a sibling made, as if it had gone to this proxy's server, so that the log can be read alone. */
export function logSiblingLookup(
  sink: Sink,
  id: string,
  { tool, args }: PackedCall,
  result: PackedResult | undefined,
  tags: EntryTags,
  { sentMs, answeredMs }: { sentMs: number; answeredMs: number },
): void {
  const line = (members: string) => Buffer.from(`{"jsonrpc":"2.0","id":${id},${members}}`);
  const request = line(
    `"method":"tools/call","params":{"name":${JSON.stringify(plainName(tool))},"arguments":${args}}`,
  );
  sink.emit({ type: "message", from: "proxy", json: request, tags: { ...tags, waitedMs: performance.now() - sentMs } });
  if (!result) return;
  const { text, failed, structured } = result;
  const rest =
    (structured === undefined ? "" : `,"structuredContent":${structured}`) + (failed ? ',"isError":true' : "");
  const answer = line(`"result":{"content":[{"type":"text","text":${JSON.stringify(text)}}]${rest}}`);
  const waitedMs = performance.now() - answeredMs;
  sink.emit({ type: "message", from: "server", json: answer, tags: { ...tags, for: undefined, waitedMs } });
}
