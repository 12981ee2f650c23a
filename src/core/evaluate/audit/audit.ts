import { entryOf, sumOf } from "../../../util/collections.ts";
import { percent } from "../../../util/text.ts";
import { lookupsOf, toolsLookedUp } from "../../flows/bindings.ts";
import type { Flow } from "../../flows/format.ts";
import { MAX_EARLY_SHARE } from "../../learn/timing.ts";
import { isRead } from "../../predict/speculator.ts";
import { type ReplayOptions, replaySetup } from "../../replay/setup.ts";
import { isMade, type SiteLookup } from "../../review/status.ts";
import { timesUsed } from "../../review/wording.ts";
import type { Episode } from "../../sessions/episode.ts";
import { taskOf } from "../../sessions/tasks.ts";
import type { Tool } from "../../sessions/tool.ts";
import { deliveriesOf, type MadeLookup } from "../deliveries.ts";
import { effectiveCount, shareBounds, shareOf, type Tally } from "../share.ts";
import { harmIn, mayHaveTrained, type Use, useByBinding, wasServed } from "../use.ts";
import { type AuditFinding, MIN_SESSIONS, Z } from "./finding.ts";
import { unresolved } from "./resolution.ts";
import { toolDrift } from "./tools.ts";

/** Drift is reported when the upper bound on use is this far under the prediction. */
const SHORTFALL = 0.1;
/** Drift is reported when the lower bound on failed or repeated lookups is above this share. */
const TOLERATED_SHARE = 0.2;

export interface AuditOptions extends ReplayOptions {
  /** The server's whole list as it is now. By default that of the newest session, else `tools`. */
  currentTools?: Tool[];
  onSession?(): void;
}

export type Audit = ReturnType<typeof audit>;

/** Whether a flow still fits its server, its agent and its host. */
export function audit(flow: Flow, sessions: Episode[], options: AuditOptions = {}) {
  const { currentTools, onSession, ...policy } = options;
  const episodes = sessions.toSorted((a, b) => (a.startedUnixMs ?? 0) - (b.startedUnixMs ?? 0));
  const unserved = episodes.filter((episode) => !wasServed(episode));
  const setup = replaySetup(flow, unserved, policy);
  const reads = (tool: string) => isRead(flow, tool, setup.options.toolOf(tool));
  const uses = useByBinding(flow, setup, onSession);
  const newest = episodes.findLast((it) => it.tools && it.startedUnixMs !== undefined && !mayHaveTrained(flow, it));
  const tools = toolDrift(flow, currentTools ?? newest?.tools ?? policy.tools ?? []);
  const deliveries = episodes.map((episode) => deliveriesOf(episode, reads));

  const findings = [
    ...tools.findings,
    ...lookupsOf(flow).flatMap((placed) => {
      if (tools.findings.some(({ binding }) => binding === placed.name)) return [];
      const broken = isMade(flow, placed) ? unresolved(flow, placed, episodes) : undefined;
      const used = uses.get(placed.name) ?? [];
      return harmful(placed, used) ?? broken ?? driftInUse(flow, placed, used, reads) ?? [];
    }),
    ...toolsLookedUp(flow).flatMap((tool) => outdated(tool, deliveries.flat()) ?? failing(tool, deliveries) ?? []),
    ...[repeated(deliveries) ?? []].flat(),
  ];
  const blind = "Every session was served, so use could not be checked. A holdout keeps some in which it can.";
  return {
    drift: findings.length > 0,
    sessions: episodes.length,
    servedSessions: episodes.length - unserved.length,
    findings,
    /** What changed or could not be checked, and is not drift. */
    notes: [...tools.notes, ...(unserved.length === 0 && episodes.length > 0 ? [blind] : [])],
    /** From replaying the sessions that were not served. */
    lookups: lookupsOf(flow)
      .map((placed) => lookupAudit(placed, uses.get(placed.name) ?? []))
      .sort((a, b) => b.made - a.made),
    /** What the proxy really did in those that were. */
    served: toolsLookedUp(flow).map((tool) => {
      const made = deliveries.flat().filter((lookup) => lookup.tool === tool);
      const count = (is: (lookup: MadeLookup) => boolean) => made.filter(is).length;
      const [failed, delivered] = [count(hasFailed), count((lookup) => lookup.delivered)];
      return { tool, made: made.length, failed, delivered, repeated: count((lookup) => lookup.repeated) };
    }),
  };
}

function lookupAudit({ site, name, lookup }: SiteLookup, uses: Use[]) {
  const [made, used] = [sumOf(uses, ({ of }) => of), sumOf(uses, ({ some }) => some)];
  const shares = made > 0 && { predicted: sumOf(uses, ({ predicted }) => predicted) / made, observed: used / made };
  return { site, tool: lookup.tool, binding: name, made, used, ...shares };
}

/** New sessions are judged apart from those that trained the flow, which would dilute a change. */
function driftInUse(
  flow: Flow,
  placed: SiteLookup,
  all: Use[],
  reads: (tool: string) => boolean,
): AuditFinding | undefined {
  const fresh = all.filter(({ episode }) => !mayHaveTrained(flow, episode));
  const neverMade = all.every(({ of }) => of === 0);
  return refused(placed, neverMade ? all : fresh) ?? usedLess(placed, fresh.length > 0 ? fresh : all, reads);
}

function usedLess(placed: SiteLookup, uses: Use[], reads: (tool: string) => boolean): AuditFinding | undefined {
  const { tool, binding, made, used, predicted = 0, observed = 0 } = lookupAudit(placed, uses);
  const tasks = new Map<string, Tally>();
  for (const { episode, of } of uses) entryOf(tasks, taskOf(episode, reads), () => ({ some: 0, of: 0 })).of += of;
  // Repeats of one task say more than one session does, and less than as many tasks would.
  const count = Math.sqrt(effectiveCount(uses) * effectiveCount([...tasks.values()]));
  if (uses.length < MIN_SESSIONS || shareBounds(observed, count, Z)[1] >= predicted - SHORTFALL) return undefined;
  const text = `${binding} was ${timesUsed(used, made)} (${percent(observed, 0)}), where the flow predicts ${percent(predicted, 0)}`;
  return { kind: "used-less", tool, binding, text };
}

function refused({ name, lookup: { tool } }: SiteLookup, uses: Use[]): AuditFinding | undefined {
  const calls = tooMany(uses.map(({ invalid, of }) => ({ some: invalid, of: invalid + of })));
  const text = `${name}: ${calls} calls do not fit the tool's input schema`;
  return calls ? { kind: "tool-changed", tool, binding: name, text } : undefined;
}

function harmful({ name, lookup: { tool } }: SiteLookup, uses: Use[]): AuditFinding | undefined {
  const count = harmIn(uses);
  const text = `${name} does harm: ${count} of its results would have differed from the agent's own`;
  return count ? { kind: "harm", tool, binding: name, text } : undefined;
}

function outdated(tool: string, made: MadeLookup[]): AuditFinding | undefined {
  const delivered = made.filter((lookup) => lookup.tool === tool && lookup.delivered);
  const count = delivered.filter(({ differed }) => differed).length;
  const text = `lookups of ${tool} did harm: the agent asked again for ${count} of ${delivered.length}, and got another result`;
  return count > MAX_EARLY_SHARE * delivered.length ? { kind: "harm", tool, text } : undefined;
}

const hasFailed = ({ result }: MadeLookup): boolean => !result || result.failed;

function failing(tool: string, deliveries: MadeLookup[][]): AuditFinding | undefined {
  const ofTool = (lookup: MadeLookup) => lookup.tool === tool;
  const lookups = tooMany(deliveries.map((all) => tallyOf(all.filter(ofTool), hasFailed)));
  const text = `${lookups} lookups of ${tool} failed or were not answered in time`;
  return lookups ? { kind: "failing", tool, text } : undefined;
}

function repeated(deliveries: MadeLookup[][]): AuditFinding | undefined {
  const delivered = deliveries.map((all) => all.filter((lookup) => lookup.delivered));
  const lookups = tooMany(delivered.map((all) => tallyOf(all, (lookup) => lookup.repeated)));
  const text = `the agent repeated ${lookups} lookups that it had been given, so the host may be hiding them from the model`;
  return lookups ? { kind: "repeated", text } : undefined;
}

const tallyOf = (all: MadeLookup[], is: (it: MadeLookup) => boolean) => ({
  some: all.filter(is).length,
  of: all.length,
});

/** "7 of 9", if the lower bound on that share is above the tolerated one. */
function tooMany(all: Tally[]): string | undefined {
  const sessions = all.filter(({ of }) => of > 0);
  const [low] = shareBounds(shareOf(sessions), effectiveCount(sessions), Z);
  if (sessions.length < MIN_SESSIONS || low <= TOLERATED_SHARE) return undefined;
  return `${sumOf(sessions, ({ some }) => some)} of ${sumOf(sessions, ({ of }) => of)}`;
}
