import { valuesIn } from "../../episode/values.ts";
import type { Holding, Listing, Memory } from "../memory.ts";
import { NAMINGS, type Naming, namingOf } from "./naming.ts";
import { type Phrase, phraseOf, type Speech } from "./speech.ts";

/** Further down a long list, only the records that the user named are offered. */
const MAX_OFFERS_PER_LISTING = 16;

// Stored flows name these phrases, so a reworded one would lose its weight.
export const BASE_RATE = "base rate";

/** For habit: whether the user named this value, another of its list, or none. */
export type Pick = "named" | "another named" | "nothing named";

export interface Situation {
  memory: Memory;
  heard: boolean;
  /** The tool of the agent's call that would carry the lookup. */
  carrier: string;
  /** How the agent holds a read, counting the lookups that are on their way to it. */
  holding(key: string): Holding | undefined;
}

export interface Described {
  candidate: Listing["candidates"][number];
  facts: string[];
  pick: Pick;
}

/** The first wording whose bound the count does not pass. */
function graded(count: number, grades: [number, string][], beyond: string): string {
  return grades.find(([most]) => count <= most)?.[1] ?? beyond;
}

const NAMED: Record<Naming, string> = {
  value: "the user named this value",
  label: "the user named this record by a label",
  word: "the user said a word of this record",
  none: "the user did not name this record",
};
const OTHER_NAMED: Record<Naming, string> = {
  value: "the user named another value of the list instead",
  label: "the user named another record by a label instead",
  word: "the user said a word of another record instead",
  none: "",
};

/** The evidence on each call of a listing that the agent does not hold yet. */
export function describeListing(listing: Listing, situation: Situation): Described[] {
  const { candidates } = listing;
  const holdings = candidates.map(({ key }) => situation.holding(key));
  if (holdings.every(Boolean)) return [];
  const { memory, heard } = situation;
  const shared = [BASE_RATE, ...progressFacts(listing, holdings, situation), ...sourceFacts(listing, situation)];
  if (heard) shared.push(...requestFacts(listing, memory.user), ...matchFacts(listing, holdings, memory));
  const namings = candidates.map(({ handles }) => (heard ? namingOf(handles, memory.user) : "none"));
  const strongest = NAMINGS.find((naming) => namings.includes(naming)) ?? "none";
  let open = 0;
  return candidates.flatMap((candidate, rank) => {
    const naming = namings[rank] ?? "none";
    if (holdings[rank] || (open >= MAX_OFFERS_PER_LISTING && naming !== "value" && naming !== "label")) return [];
    const facts = [...shared, ...(listing.features[rank] ?? [])];
    if (candidates.length > 1) {
      facts.push(
        graded(
          open++,
          [
            [0, "it is the next unread of its list"],
            [1, "one unread comes before it"],
            [3, "two or three unread come before it"],
          ],
          "many unread come before it",
        ),
      );
      if (rank === candidates.length - 1) facts.push("it is the last of its list");
    }
    const stale = memory.holdings.get(candidate.key);
    if (stale)
      facts.push(stale.by === "agent" ? "the agent read it before a write" : "it was looked up before a write");
    if (heard) {
      const { values, labels } = candidate.handles;
      facts.push(NAMED[naming]);
      if (naming !== strongest) facts.push(OTHER_NAMED[strongest]);
      if (strongest === "none" && candidates.length > 1) facts.push("the user named none of the list");
      if (naming !== "none" && [...values, ...labels].some((phrase) => memory.user.justSaid(phrase))) {
        facts.push("the user's latest message names it");
      }
      if (naming !== "value" && values.some((phrase) => memory.user.said(phrase)))
        facts.push("the user named some of its values");
      if (["value", "label"].includes(namingOf(candidate.handles, memory.agent))) facts.push("the agent has named it");
    }
    const anyNamed = strongest === "value" || strongest === "label";
    const pick = naming === "value" || naming === "label" ? "named" : anyNamed ? "another named" : "nothing named";
    return [{ candidate, facts, pick }];
  });
}

/** How far the agent is through the list and through its task. */
function progressFacts(
  { candidates, rule }: Listing,
  holdings: (Holding | undefined)[],
  { memory, carrier }: Situation,
) {
  const facts = [
    graded(
      candidates.length,
      [
        [1, "it is the only one"],
        [2, "its list has two"],
        [4, "its list has three or four"],
        [8, "its list has five to eight"],
      ],
      "its list is long",
    ),
    graded(
      memory.callsOf.get(rule.lookup.tool) ?? 0,
      [
        [0, "the agent has not called this tool"],
        [1, "the agent has called this tool once"],
      ],
      "the agent has called this tool often",
    ),
    graded(memory.writes, [[0, "nothing was written yet"]], "something was written"),
    `the agent just called ${carrier}`,
  ];
  const picked = holdings.filter((holding) => holding?.by === "agent").length;
  if (picked > 0)
    facts.push(picked === 1 ? "the agent itself read one of the list" : "the agent itself read several of the list");
  if (holdings.some((holding) => holding?.by === "lookup")) facts.push("others of the list were looked up");
  if (memory.batches) facts.push("the agent makes calls in parallel");
  return facts;
}

/** How old the source is, and whether it was the agent's own call. */
function sourceFacts({ source }: Listing, { memory, heard }: Situation): string[] {
  const age = memory.calls - source.at.calls;
  const facts = [
    graded(
      age,
      [
        [0, "the source is new"],
        [1, "the source is one call old"],
        [3, "the source is two or three calls old"],
      ],
      "the source is old",
    ),
  ];
  if (memory.writes > source.at.writes) facts.push("a write came after the source");
  if (heard && memory.user.messages > source.at.userMessages) facts.push("the user spoke after the source");
  if (source.chance !== undefined) {
    facts.push(
      graded(
        source.chance,
        [
          [0.5, "the source is a doubtful lookup"],
          [0.8, "the source is a likely lookup"],
        ],
        "the source is a near-certain lookup",
      ),
    );
  }
  return facts;
}

/** Whether the request speaks of what this tool does. */
function requestFacts({ rule }: Listing, user: Speech): string[] {
  const said = rule.nameWords.filter((word) => user.has(word)).length;
  const how = said === 0 ? "no word" : said < rule.nameWords.length ? "some words" : "the words";
  const facts = [`the user said ${how} of the tool's name`];
  for (const { word, fact } of rule.cueWords) if (user.has(word)) facts.push(fact);
  return facts;
}

/** Whether results already read hold things that the user said, which tells if the wanted record has been found. */
function matchFacts({ source, rule }: Listing, holdings: (Holding | undefined)[], memory: Memory): string[] {
  const { user } = memory;
  const matchesIn = (phrases: Phrase[] = []) => phrases.filter((phrase) => user.said(phrase));
  const facts: string[] = [];
  const read = holdings.flatMap((holding) => (holding?.phrases ? [matchesIn(holding.phrases).map(String)] : []));
  if (read.length > 0) {
    const most = Math.max(...read.map((matches) => matches.length));
    facts.push(
      graded(
        most,
        [
          [0, "no record read so far matches the user's words"],
          [1, "a record already read has one thing that the user said"],
          [3, "a record already read has a few things that the user said"],
        ],
        "a record already read has many things that the user said",
      ),
    );
    const alone = read.some((own) =>
      own.some((match) => read.every((other) => other === own || !other.includes(match))),
    );
    if (read.length > 1 && alone) facts.push("a record already read alone matches the user's words");
  }
  const own = matchesIn(source.phrases).length;
  facts.push(
    graded(
      own,
      [
        [0, "the source has nothing that the user said"],
        [2, "the source has a little that the user said"],
      ],
      "the source has much that the user said",
    ),
  );
  const rivals = memory.listings.filter((other) => other.rule === rule && other.source !== source);
  if (rivals.length > 0) {
    const best = Math.max(...rivals.map((other) => matchesIn(other.source.phrases).length));
    facts.push(
      own > best
        ? "the source matches the user's words best"
        : own === best
          ? "other sources match the user's words as well"
          : "another source matches the user's words better",
    );
  }
  const asked = valuesIn(source.args, 8).map(phraseOf);
  if (asked.length > 0 && asked.every((phrase) => user.said(phrase))) facts.push("the user named the source");
  return facts;
}
