import type { Episode } from "../../episode/episode.ts";
import type { Flow } from "../../flow/format.ts";
import { inEpoch, scriptOf } from "../../flow/rehearsal/script.ts";
import type { Answered, TaskPlace } from "./fit.ts";
import { type ArbiterRecord, callMark } from "./record.ts";

/**
 * Labels the decisions that the proxy logged on one call of a session. A lookup that was delivered gets no label,
 * since the agent had no need to ask for it. Gives nothing for a call that is not in the session.
 */
export function labeller(flow: Flow, episode: Episode, place: TaskPlace) {
  const { beats, calls, wantedAt, given } = scriptOf(episode, (tool) => Object.hasOwn(flow.tools, tool));
  const keyByMark = new Map(calls.map(({ key }) => [callMark(key), key]));
  const carriers = new Map<string | undefined, { beat: number; epoch: number }>();
  for (const [index, beat] of beats.entries()) {
    const step = beat.kind === "calls" ? episode.steps[beat.step] : undefined;
    if (beat.kind !== "calls" || step?.kind !== "calls") continue;
    const epoch = Math.max(...beat.calls.map((call) => call.epoch + Number(call.write)));
    for (const { id } of step.calls) carriers.set(id, { beat: index, epoch });
  }
  return (callId: string, { answers, probabilities }: ArbiterRecord): Answered | undefined => {
    const carrier = carriers.get(callId);
    if (!carrier) return undefined;
    const offers = probabilities.map(({ tool, call, reach }) => {
      const at = inEpoch(carrier.epoch, keyByMark.get(call) ?? "");
      return {
        tool,
        key: call,
        chance: reach,
        used: given.has(at) ? undefined : (wantedAt.get(at) ?? -1) > carrier.beat,
      };
    });
    return { place, offers, opinion: answers };
  };
}
