import { type Call, callKey, type Episode, type ToolResult } from "../../episode/episode.ts";

export interface ScriptedCall extends Call {
  key: string;
  result?: ToolResult;
  write: boolean;
  /** The number of writes and gaps before it. */
  epoch: number;
  /** A read that the agent had not already made since its last write, so a lookup could stand in for it. */
  fresh: boolean;
}

export type Beat =
  | { kind: "user" | "reply"; text: string }
  | { kind: "gap" }
  /** `needed`: the turn also calls other servers, so no lookup of ours can save it. */
  | { kind: "calls"; calls: ScriptedCall[]; text: string; step: number; needed: boolean }
  /** Lookups that were delivered when the session was recorded. Whether the agent wanted them cannot be known. */
  | { kind: "given"; calls: ScriptedCall[] };

/** An episode, made ready to be played against a speculator. */
export interface Script {
  episode: Episode;
  beats: Beat[];
  /** The agent's calls, and the lookups that it was given. */
  calls: ScriptedCall[];
  /** By epoch and call: the beat in which the agent first asks for it. */
  wantedAt: Map<string, number>;
  /** By epoch and call. */
  given: Set<string>;
}

export const inEpoch = (epoch: number, key: string): string => `${epoch} ${key}`;

export function scriptOf(episode: Episode, isRead: (tool: string) => boolean): Script {
  const script: Script = { episode, beats: [], calls: [], wantedAt: new Map(), given: new Set() };
  let epoch = 0;
  const scripted = ({ tool, args, result }: Call & { result?: ToolResult }, given: boolean): ScriptedCall => {
    const key = callKey({ tool, args });
    const write = !given && !isRead(tool);
    const place = inEpoch(epoch, key);
    const fresh = !write && !given && !script.wantedAt.has(place) && !script.given.has(place);
    if (fresh) script.wantedAt.set(place, script.beats.length);
    if (given) script.given.add(place);
    const call = { tool, args, key, result, write, epoch: write ? epoch++ : epoch, fresh };
    script.calls.push(call);
    return call;
  };
  for (const [index, step] of episode.steps.entries()) {
    if (step.kind !== "calls") {
      if (step.kind === "gap") epoch++;
      script.beats.push(step);
      continue;
    }
    const calls = step.calls.map((call) => scripted(call, false));
    script.beats.push({ kind: "calls", calls, text: step.text ?? "", step: index, needed: !!step.otherCalls });
    const delivered = step.calls.flatMap((call) => call.lookups ?? []).filter((lookup) => lookup.delivered);
    if (delivered.length > 0)
      script.beats.push({ kind: "given", calls: delivered.map((call) => scripted(call, true)) });
  }
  return script;
}
