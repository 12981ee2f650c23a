import { type Call, callKey, type Episode, type ToolResult } from "../sessions/episode.ts";

export interface RecordedCall extends Call {
  key: string;
  result?: ToolResult;
  write: boolean;
  /** The number of writes and gaps before it. */
  epoch: number;
  /** A read that the agent had not already made since its last write, so a lookup could stand in for it. */
  fresh: boolean;
}

export type RecordingEntry =
  | { kind: "user" | "reply"; text: string }
  | { kind: "gap" }
  /** `needed`: the turn also calls other servers, so no lookup of ours can save it. */
  | { kind: "calls"; calls: RecordedCall[]; text: string; step: number; needed: boolean }
  /** Lookups that were delivered when the session was recorded. Whether the agent wanted them cannot be known. */
  | { kind: "given"; calls: RecordedCall[] };

/** An episode, made ready to be played against a speculator. */
export interface Recording {
  episode: Episode;
  entries: RecordingEntry[];
  /** The agent's calls, and the lookups that it was given. */
  calls: RecordedCall[];
  /** By epoch and call: the position of the turn in which the agent first asks for it. */
  wantedAt: Map<string, number>;
  /** By epoch and call. */
  given: Set<string>;
}

export const inEpoch = (epoch: number, key: string): string => `${epoch} ${key}`;

export function recordingOf(episode: Episode, isRead: (tool: string) => boolean): Recording {
  const recording: Recording = { episode, entries: [], calls: [], wantedAt: new Map(), given: new Set() };
  let epoch = 0;
  const recordedCall = ({ tool, args, result }: Call & { result?: ToolResult }, given: boolean): RecordedCall => {
    const key = callKey({ tool, args });
    const write = !given && !isRead(tool);
    const place = inEpoch(epoch, key);
    const fresh = !write && !given && !recording.wantedAt.has(place) && !recording.given.has(place);
    if (fresh) recording.wantedAt.set(place, recording.entries.length);
    if (given) recording.given.add(place);
    const call = { tool, args, key, result, write, epoch: write ? epoch++ : epoch, fresh };
    recording.calls.push(call);
    return call;
  };
  for (const [index, step] of episode.steps.entries()) {
    if (step.kind !== "calls") {
      if (step.kind === "gap") epoch++;
      recording.entries.push(step);
      continue;
    }
    const calls = step.calls.map((call) => recordedCall(call, false));
    recording.entries.push({ kind: "calls", calls, text: step.text ?? "", step: index, needed: !!step.otherCalls });
    const delivered = step.calls.flatMap((call) => call.lookups ?? []).filter((lookup) => lookup.delivered);
    if (delivered.length > 0)
      recording.entries.push({ kind: "given", calls: delivered.map((call) => recordedCall(call, true)) });
  }
  return recording;
}
