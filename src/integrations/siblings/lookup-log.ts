import { plainName } from "../../core/flows/servers.ts";
import type { CallRef, Sink } from "../../runtime/events.ts";
import type { PackedAnswer, PackedCall, PackedResult } from "./messages.ts";

interface SentAsk {
  open: CallRef;
  server: string;
  ids: string[];
  lookups: PackedCall[];
  sentMs: number;
}

/** Logs the lookups that a sibling made, as if they had gone to this proxy's server, so that the log can be read alone. */
export function logAsk(sink: Sink, ask: SentAsk, answers: PackedAnswer[], answeredMs: number): void {
  const { open, server, ids, lookups, sentMs } = ask;
  const tagsSince = (ms: number) => ({
    conversation: open.conversation.label,
    on: server,
    waitedMs: performance.now() - ms,
  });
  for (const [i, lookup] of lookups.entries()) {
    const answer = answers[i] ?? "unanswered";
    if (answer === "declined" || answer === "barred") continue;
    const line = (members: string) => Buffer.from(`{"jsonrpc":"2.0","id":${ids[i]},${members}}`);
    sink.emit({
      type: "message",
      from: "proxy",
      json: line(requestOf(lookup)),
      tags: { ...tagsSince(sentMs), for: open.id },
    });
    if (answer === "unanswered") continue;
    sink.emit({ type: "message", from: "server", json: line(resultOf(answer)), tags: tagsSince(answeredMs) });
  }
}

function requestOf({ tool, args }: PackedCall): string {
  return `"method":"tools/call","params":{"name":${JSON.stringify(plainName(tool))},"arguments":${args}}`;
}

function resultOf({ text, failed, structured }: PackedResult): string {
  const rest =
    (structured === undefined ? "" : `,"structuredContent":${structured}`) + (failed ? ',"isError":true' : "");
  return `"result":{"content":[{"type":"text","text":${JSON.stringify(text)}}]${rest}}`;
}
