// Plays both the host and the servers around real proxies, and counts only what passes between them.
import { appendFileSync, mkdtempSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { plainName } from "../../src/core/flows/servers.ts";
import type { RecordedResults } from "../../src/core/replay/recorded-results.ts";
import { inEpoch, type Recording } from "../../src/core/replay/recording.ts";
import { type Call, callKey, type ToolResult } from "../../src/core/sessions/episode.ts";
import { lookupsIn } from "../../src/core/sessions/read-appendix.ts";
import { nowMs, type Served, type Span, startServer } from "./puppets.ts";

/** For the proxies to find each other. A host's model takes longer to make its first call. */
const MEETING_MS = 1000;

/** A turn is saved when earlier lookups hold all its calls. A lookup that answers no call is a detour. */
export async function startAgent(results: RecordedResults, servers: Served[], parent: string) {
  const home = mkdtempSync(join(parent, "h"));
  const totals = { turns: 0, saved: 0, detours: 0 };
  /** By request id, which is the same for every agent: each call that was alone in its turn. */
  const calls = new Map<string, Span>();
  /** The agent's open calls, with the results that they had. */
  const asked = new Map<string, ToolResult | undefined>();
  let [playing, played, epoch]: [Recording, number, number] = [undefined as never, 0, 0];
  const answer = (id: string, call: Call) => {
    if (!asked.has(id)) totals.detours++;
    return asked.get(id) ?? results.answer(playing, epoch, callKey(call)) ?? results.standIn(playing, call.tool);
  };
  const running = await Promise.all(servers.map((server) => startServer(server, home, answer)));
  const ownerOf = (tool: string) =>
    running.find((_, i) => servers[i].tools.some(({ name }) => name === tool)) ?? running[0];
  await sleep(MEETING_MS);

  /** `pauseMs` stands for the model, before each turn of calls. */
  async function play(recording: Recording, pauseMs = 0): Promise<void> {
    [playing, epoch] = [recording, 0];
    const sessionId = `conversation-number-${++played}`;
    const [held, made] = [new Set<string>(), new Set<string>()];
    for (const [turn, entry] of recording.entries.entries()) {
      if (entry.kind === "user" || entry.kind === "reply") {
        const line = { role: entry.kind === "user" ? "user" : "assistant", content: entry.text };
        appendFileSync(join(home, `${sessionId}.jsonl`), `${JSON.stringify(line)}\n`);
      }
      if (entry.kind === "reply" || entry.kind === "calls") totals.turns++;
      if (entry.kind !== "calls") continue;
      const remaining = entry.calls.filter((call) => {
        const place = inEpoch(call.epoch, callKey(call));
        const isAnswered = !call.write && !made.has(place) && held.has(place);
        made.add(place);
        if (isAnswered) totals.detours--;
        return !isAnswered;
      });
      if (remaining.length === 0 && entry.calls.length > 0) totals.saved++;
      epoch += remaining.filter(({ write }) => write).length;
      if (pauseMs) await sleep(pauseMs);
      const sentMs = nowMs();
      const answers = await Promise.all(
        remaining.map(({ tool, args, result }, i) => {
          const id = `call-${played}-${turn}-${i}`;
          asked.set(id, result);
          return ownerOf(tool).request(id, "tools/call", { name: tool, arguments: args, _meta: { sessionId } });
        }),
      );
      if (asked.size === 1) for (const id of asked.keys()) calls.set(id, [sentMs, nowMs()]);
      for (const { content } of answers) {
        for (const { tool, args } of lookupsIn(content[1]?.text ?? ""))
          held.add(inEpoch(epoch, callKey({ tool: plainName(tool), args })));
      }
      asked.clear();
    }
  }

  /** Gives, for each call that was alone in its turn, the milliseconds in which no server was at work. */
  async function close(): Promise<Map<string, number>> {
    const work = (await Promise.all(running.map((server) => server.close()))).flat().sort(([a], [b]) => a - b);
    return new Map([...calls].map(([id, span]) => [id, uncovered(span, work)]));
  }
  return { play, close, totals, logs: join(home, "logs") };
}

/** `others` are in order. */
function uncovered([fromMs, toMs]: Span, others: Span[]): number {
  let [ms, coveredToMs] = [0, fromMs];
  for (const [start, end] of others.filter(([start]) => start >= fromMs && start < toMs)) {
    ms += Math.max(0, start - coveredToMs);
    coveredToMs = Math.max(coveredToMs, end);
  }
  return ms + toMs - coveredToMs;
}
