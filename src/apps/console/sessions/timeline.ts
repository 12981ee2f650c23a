import { clipped, previewOf } from "../../../storage/sessions/preview.ts";
import { judgeOutcome, type KnownCall, loadSession, passedOver, type SessionSource } from "./loaded.ts";
import type { Timeline, TimelineRow } from "./types.ts";

const MAX_MESSAGE_CHARS = 20_000;

export async function timelineOf(source: SessionSource): Promise<Timeline> {
  const { episode, calls, warnings } = await loadSession(source);
  const rows: TimelineRow[] = [];
  let [turns, nextCall] = [0, 0];
  for (const step of episode.steps) {
    if (step.kind === "gap") {
      rows.push(step);
    } else if (step.kind === "calls") {
      turns++;
      for (const [at, known] of calls.slice(nextCall, nextCall + step.calls.length).entries()) {
        rows.push(...rowsOf(known, nextCall++, at === 0 ? turns : undefined));
      }
    } else {
      const turn = step.kind === "reply" ? ++turns : undefined;
      rows.push({ kind: step.kind, text: clipped(step.text, MAX_MESSAGE_CHARS), turn });
    }
  }
  return { rows, warnings };
}

function rowsOf(known: KnownCall, index: number, turn: number | undefined): TimelineRow[] {
  const { call, effect, lookups, confirmation } = known;
  const lineOf = ({ tool, args, result, sentMs, answeredMs }: Omit<KnownCall["call"], "lookups">) => ({
    call: index,
    tool,
    preview: previewOf(args),
    failed: result?.failed ?? false,
    startMs: sentMs,
    endMs: answeredMs,
  });
  const judge = confirmation && judgeOutcome(confirmation);
  const rows: TimelineRow[] = [{ kind: "call", ...lineOf(call), turn, effect, isAnswered: !!call.result, judge }];
  for (const [at, lookup] of lookups.entries()) {
    rows.push({ kind: "lookup", ...lineOf(lookup), lookup: at, state: lookup.state, chance: lookup.offer?.chance });
  }
  const { decision, offers } = passedOver(known);
  const count = offers.length + (decision?.more_offers ?? 0);
  return count > 0 ? [...rows, { kind: "passed", call: index, count }] : rows;
}
