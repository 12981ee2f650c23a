import type { Flow } from "../../../core/flows/format.ts";
import { inEpoch, recordingOf } from "../../../core/replay/recording.ts";
import type { Episode } from "../../../core/sessions/episode.ts";
import type { AnsweredDecision, TaskPlace } from "./fit.ts";
import { type ArbiterRecord, callMark } from "./record.ts";

/**
 * Labels the decisions that the proxy logged on one call of a session. A lookup that was delivered gets no label,
 * since the agent had no need to ask for it. Gives nothing for a call that is not in the session.
 */
export function labeller(flow: Flow, episode: Episode, place: TaskPlace) {
  const { entries, calls, wantedAt, given } = recordingOf(episode, (tool) => Object.hasOwn(flow.tools, tool));
  const keyByMark = new Map(calls.map(({ key }) => [callMark(key), key]));
  const carriers = new Map<string | undefined, { entry: number; epoch: number }>();
  for (const [index, entry] of entries.entries()) {
    const step = entry.kind === "calls" ? episode.steps[entry.step] : undefined;
    if (entry.kind !== "calls" || step?.kind !== "calls") continue;
    const epoch = Math.max(...entry.calls.map((call) => call.epoch + Number(call.write)));
    for (const { id } of step.calls) carriers.set(id, { entry: index, epoch });
  }
  return (callId: string, { answers, probabilities }: ArbiterRecord): AnsweredDecision | undefined => {
    const carrier = carriers.get(callId);
    if (!carrier) return undefined;
    const offers = probabilities.map(({ tool, call, reach }) => {
      const at = inEpoch(carrier.epoch, keyByMark.get(call) ?? "");
      return {
        tool,
        key: call,
        chance: reach,
        used: given.has(at) ? undefined : (wantedAt.get(at) ?? -1) > carrier.entry,
      };
    });
    return { place, offers, opinion: answers };
  };
}
