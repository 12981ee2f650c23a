// Which flow a workflow reads, under which limits, and where it writes one.
import { existsSync, statSync } from "node:fs";
import type { ReplayOptions } from "../../core/replay/setup.ts";
import type { Policy } from "../../runtime/policy.ts";
import type { DataLayout } from "../../storage/files/home.ts";
import { readPolicyFile } from "../../storage/formats/policy-file.ts";
import { serverFlows } from "../../storage/formats/server-flows.ts";
import { StrettoError } from "../../util/errors.ts";
import { shellWord } from "../../util/text.ts";
import { didYouMean, type ServerInput, type SessionInput } from "./sessions.ts";

export interface FlowInput extends ServerInput {
  /** A flow's file, in place of the server's own. */
  flow?: string;
}

export interface ReplayInput extends SessionInput, FlowInput {
  /** Each setting overrides the same one in the server's policy. */
  limits?: Policy;
  /** False to replay as if the proxy were not given the conversation. */
  context?: boolean;
}

/** The flow that was given, or else the named server's flow of the preferred kind, or else of the other. */
export async function flowPath({ layout, name, flow }: FlowInput, prefer: "candidate" | "inUse"): Promise<string> {
  if (flow !== undefined) return flow;
  if (name === undefined) throw new StrettoError("no flow was given", "Give a server's name or --flow FILE.");
  const flows = await serverFlows(name, layout);
  const found = flows[prefer] ?? flows.candidate ?? flows.inUse;
  if (found) return found;
  const next = didYouMean(name, layout) ?? `Run \`stretto learn ${shellWord(name)}\`, or give --flow FILE.`;
  throw new StrettoError(`"${name}" has no flow yet`, next);
}

/** Resolves a word that is a flow's file or a server's name. `name` is absent if it was a file. */
export async function flowOperand(given: string | undefined, { layout, flow }: FlowInput) {
  if (given !== undefined && isPath(given, layout)) return { file: flow ?? given };
  return { name: given, file: await flowPath({ layout, name: given, flow }, "candidate") };
}

/** Tells a flow's file from a server's name, which may have a slash too, as `@scope/name` does. */
export function isPath(word: string, layout: DataLayout): boolean {
  if (statSync(word, { throwIfNoEntry: false })?.isFile()) return true;
  const ownFiles = [layout.candidate(word), layout.flow(word), layout.policy(word)];
  return /[/\\]|\.json$/.test(word) && !ownFiles.some((path) => existsSync(path));
}

/** `out`, or else the named server's candidate. The flow in use is never written unless it is asked for. */
export function outPath({ layout, name, out }: ServerInput & { out?: string }): string {
  if (out !== undefined) return out;
  if (name !== undefined) return layout.candidate(name);
  throw new StrettoError("there is nowhere to write the flow", "Give a server's name or --out FILE.");
}

/** Fills the limits that were not given from the server's policy, so a replay credits only what the proxy would do. */
export async function replayLimits({ layout, name, limits = {}, context }: ReplayInput): Promise<ReplayOptions> {
  const policy = name === undefined ? {} : await readPolicyFile(layout.policy(name));
  return {
    conversation: context,
    only: limits.tools ?? policy.tools,
    excludes: limits.exclude ?? policy.exclude,
    threshold: limits.threshold ?? policy.threshold,
    perCall: limits.per_call ?? policy.per_call,
    perRequest: limits.per_request ?? policy.per_request,
    never: [...(limits.never ?? []), ...(policy.never ?? [])],
    perSession: limits.per_session ?? policy.per_session,
    maxChars: limits.max_chars ?? policy.max_chars,
    delivery: policy.delivery,
  };
}
