// Stored flows name each fact by its wording, so a reworded fact would lose its weight.

import { isOutright, NAMINGS, namingOf } from "../mentions/naming.ts";
import type { Candidate } from "../state/candidates.ts";
import type { Holding, Listing, Memory } from "../state/memory.ts";
import { matchFacts, namingFacts, requestFacts } from "./conversation.ts";
import { scale } from "./scale.ts";

export const BASE_RATE = "base rate";

/** Further down a long list, only the records that the user named are offered. */
const MAX_OFFERS_PER_LISTING = 16;

export interface Situation {
  memory: Memory;
  heard: boolean;
  /** The tool of the agent's call that would carry the lookup. */
  carrier: string;
  /** How the agent holds a read, counting the lookups that are on their way to it. */
  holding(key: string): Holding | undefined;
}

export interface Described {
  candidate: Candidate;
  facts: string[];
  /** For habit: whether the user named this value, another of its list, or none. */
  pick: "named" | "another named" | "nothing named";
}

const unreadBefore = scale(
  [0, "it is the next unread of its list"],
  [1, "one unread comes before it"],
  [3, "two or three unread come before it"],
  "many unread come before it",
);
const listLength = scale(
  [1, "it is the only one"],
  [2, "its list has two"],
  [4, "its list has three or four"],
  [8, "its list has five to eight"],
  "its list is long",
);
const callsOfTool = scale(
  [0, "the agent has not called this tool"],
  [1, "the agent has called this tool once"],
  "the agent has called this tool often",
);
const sourceAge = scale(
  [0, "the source is new"],
  [1, "the source is one call old"],
  [3, "the source is two or three calls old"],
  "the source is old",
);
const sourceChance = scale(
  [0.5, "the source is a doubtful lookup"],
  [0.8, "the source is a likely lookup"],
  "the source is a near-certain lookup",
);

/** The evidence on each call of a listing that the agent does not hold yet. */
export function describeListing(listing: Listing, situation: Situation): Described[] {
  const { candidates } = listing;
  const holdings = candidates.map(({ key }) => situation.holding(key));
  if (holdings.every(Boolean)) return [];
  const { memory, heard } = situation;
  const shared = [BASE_RATE, ...progressFacts(listing, holdings, situation), ...sourceFacts(listing, situation)];
  if (heard) shared.push(...requestFacts(listing, memory.user), ...matchFacts(listing, holdings, memory));
  const namings = candidates.map(({ handles }) => (heard ? namingOf(handles, memory.user) : "none"));
  const strongest = candidates.length > 1 ? NAMINGS.find((naming) => namings.includes(naming)) : undefined;

  const described: Described[] = [];
  for (const [rank, candidate] of candidates.entries()) {
    const naming = namings[rank] ?? "none";
    if (holdings[rank] || (described.length >= MAX_OFFERS_PER_LISTING && !isOutright(naming))) continue;
    const facts = shared.concat(listing.features[rank] ?? []);
    if (candidates.length > 1) facts.push(unreadBefore(described.length));
    if (candidates.length > 1 && rank === candidates.length - 1) facts.push("it is the last of its list");
    const stale = memory.holdings.get(candidate.key);
    if (stale) facts.push(...staleFacts(stale, listing, memory));
    if (heard) facts.push(...namingFacts(candidate.handles, naming, strongest, memory.user));
    const pick = isOutright(naming) ? "named" : isOutright(strongest) ? "another named" : "nothing named";
    described.push({ candidate, facts, pick });
  }
  return described;
}

/** How far the agent is through the list and through its task. */
function progressFacts(
  { candidates, rule }: Listing,
  holdings: (Holding | undefined)[],
  situation: Situation,
): string[] {
  const { memory, carrier } = situation;
  const facts = [
    listLength(candidates.length),
    callsOfTool(memory.callsOf.get(rule.lookup.tool) ?? 0),
    memory.writes === 0 ? "nothing was written yet" : "something was written",
    `the agent just called ${carrier}`,
  ];
  const picked = holdings.filter((holding) => holding?.by === "agent").length;
  if (picked === 1) facts.push("the agent itself read one of the list");
  if (picked > 1) facts.push("the agent itself read several of the list");
  if (holdings.some((holding) => holding?.by === "lookup")) facts.push("others of the list were looked up");
  if (memory.batches) facts.push("the agent makes calls in parallel");
  return facts;
}

/** How old the source is, and whether it was the agent's own call. */
function sourceFacts({ source }: Listing, { memory, heard }: Situation): string[] {
  const facts = [sourceAge(memory.calls - source.at.calls)];
  if (memory.writes > source.at.writes) facts.push("a write came after the source");
  if (heard && memory.user.messages > source.at.userMessages) facts.push("the user spoke after the source");
  if (source.chance !== undefined) facts.push(sourceChance(source.chance));
  return facts;
}

/** For a read that the agent held before a write. */
function staleFacts({ by }: Holding, { source }: Listing, memory: Memory): string[] {
  const facts = [by === "agent" ? "the agent read it before a write" : "it was looked up before a write"];
  if (memory.writes > source.at.writes) facts.push("neither it nor its source was read since the write");
  return facts;
}
