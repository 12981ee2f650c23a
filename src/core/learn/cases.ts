import { entryOf } from "../../util/collections.ts";
import type { Binding } from "../flows/bindings.ts";
import { MESSAGE_SITE } from "../flows/format.ts";
import { type BoundCall, compileBinding } from "../predict/binding/bind.ts";
import type { Answered } from "../predict/binding/roots.ts";
import { inEpoch, isEarly } from "../replay/recording.ts";
import type { TrainingSession } from "./training-session.ts";

const MAX_CASES = 3000;
const MAX_CASES_PER_SOURCE = 12;
/** Above this share of a binding's calls, it is no accident that several sources give the same one. */
const MAX_SHARE_IN_COMMON = 0.1;

/** One call that a binding gives on one result of a training session. */
export interface Case {
  session: TrainingSession;
  source: Answered & { key: string };
  call: BoundCall;
  /** The agent went on to make it, and the same result could have been had at once. */
  wanted: boolean;
  /** The agent went on to make it, but the server's state had yet to change. */
  early: boolean;
}

export function casesOf(binding: Binding, trainingSet: TrainingSession[]): Case[] {
  const bind = compileBinding(binding);
  const cases: Case[] = [];
  for (const session of trainingSet) {
    if (cases.length >= MAX_CASES) break;
    for (const { position, epoch, ...context } of session.sites) {
      if (context.site.tool !== binding.site) continue;
      for (const call of bind({ ...context, named: () => [] }).slice(0, MAX_CASES_PER_SOURCE)) {
        const place = inEpoch(epoch, call.key);
        const wantedAt = session.wantedAt.get(place) ?? Number.POSITIVE_INFINITY;
        if (wantedAt <= position || session.given.has(place)) continue;
        const early = isEarly(session, epoch, call.key, position);
        cases.push({ session, source: context.site, call, early, wanted: Number.isFinite(wantedAt) && !early });
      }
    }
  }
  return cases;
}

/** Whether different sources lead to the same records, as many orders lead to one product. */
export function hasRecordsInCommon(cases: Case[]): boolean {
  const sources = new Map<string, Set<string>>();
  for (const { call, source, session } of cases) {
    // All messages have one key, so their tasks tell them apart.
    entryOf(sources, call.key, () => new Set()).add(source.tool === MESSAGE_SITE ? `${session.task}` : source.key);
  }
  return [...sources.values()].filter(({ size }) => size > 1).length > MAX_SHARE_IN_COMMON * sources.size;
}
