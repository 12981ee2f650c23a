// Version 1 of the flow format keyed its weights by these phrases. Stored flows hold them, so they never change.
import { lookupsOf } from "./bindings.ts";
import type { EvidenceId } from "./evidence.ts";
import { type Flow, SCORING_MODES } from "./format.ts";

const IDS: Record<string, EvidenceId> = {
  "base rate": "base-rate",
  "the user named this value": "named.value",
  "the user named this record by a label": "named.label",
  "the user said a word of this record": "named.word",
  "the user did not name this record": "named.none",
  "the user named some of its values": "named.partly",
  "the user's latest message names it": "named.lately",
  "the user named another value of the list instead": "other-named.value",
  "the user named another record by a label instead": "other-named.label",
  "the user said a word of another record instead": "other-named.word",
  "the user named none of the list": "other-named.none",
  "the user said no word of the tool's name": "tool-named.none",
  "the user said some words of the tool's name": "tool-named.partly",
  "the user said the words of the tool's name": "tool-named.fully",
  "no record read so far matches the user's words": "read-match.0",
  "a record already read has one thing that the user said": "read-match.1",
  "a record already read has a few things that the user said": "read-match.2-3",
  "a record already read has many things that the user said": "read-match.4+",
  "a record already read alone matches the user's words": "read-match.alone",
  "the source has nothing that the user said": "source-match.0",
  "the source has a little that the user said": "source-match.1-2",
  "the source has much that the user said": "source-match.3+",
  "another source matches the user's words better": "source-rank.worse",
  "other sources match the user's words as well": "source-rank.tied",
  "the source matches the user's words best": "source-rank.best",
  "the user named the source": "source.named",
  "the user spoke after the source": "source.before-message",
  "a write came after the source": "source.before-write",
  "the source is new": "source-age.0",
  "the source is one call old": "source-age.1",
  "the source is two or three calls old": "source-age.2-3",
  "the source is old": "source-age.4+",
  "the source is a doubtful lookup": "source-chance.low",
  "the source is a likely lookup": "source-chance.medium",
  "the source is a near-certain lookup": "source-chance.high",
  "it is the only one": "list-size.1",
  "its list has two": "list-size.2",
  "its list has three or four": "list-size.3-4",
  "its list has five to eight": "list-size.5-8",
  "its list is long": "list-size.9+",
  "it is the last of its list": "list.last",
  "the agent itself read one of the list": "list.read-one",
  "the agent itself read several of the list": "list.read-several",
  "others of the list were looked up": "list.looked-up",
  "it is the next unread of its list": "unread-before.0",
  "one unread comes before it": "unread-before.1",
  "two or three unread come before it": "unread-before.2-3",
  "many unread come before it": "unread-before.4+",
  "the agent has not called this tool": "tool-calls.0",
  "the agent has called this tool once": "tool-calls.1",
  "the agent has called this tool often": "tool-calls.2+",
  "the agent makes calls in parallel": "parallel-calls",
  "nothing was written yet": "writes.0",
  "something was written": "writes.1+",
  "the agent read it before a write": "stale.read",
  "it was looked up before a write": "stale.looked-up",
  "neither it nor its source was read since the write": "stale.source",
};

const PATTERNS: [phrase: RegExp, id: EvidenceId][] = [
  [/^the agent just called (.*)$/s, "after:$1"],
  [/^the user says "(.+)"$/, "says:$1"],
  [/^(.+) is (?:value (\d+)|(absent|true|false|empty))$/s, "field:$1=$2$3"],
  [/^(.+) is (one|two|several) (items?)$/s, "field:$1=$2-$3"],
  [/^(.+) is another value$/s, "field:$1=other"],
];

function idOf(phrase: string): string {
  const match = PATTERNS.find(([pattern]) => pattern.test(phrase));
  return match ? phrase.replace(...match) : (Object.hasOwn(IDS, phrase) && IDS[phrase]) || phrase;
}

/** Keys the weights of a version 1 flow by id, in place. They keep their order, which is the order of summing. */
export function migrateVersion1(flow: Flow): void {
  const byId = (weights: Record<string, number>) =>
    Object.fromEntries(Object.entries(weights).map(([phrase, weight]) => [idOf(phrase), weight]));
  for (const mode of SCORING_MODES) {
    flow.shared_weights[mode] = byId(flow.shared_weights[mode]);
    for (const { lookup } of lookupsOf(flow)) if (lookup[mode]) lookup[mode].weights = byId(lookup[mode].weights);
  }
}
