// A flow stores its weights by these ids, so an id never changes. The wording is only for people, and may.
import { MESSAGE_SITE } from "./format.ts";

const WORDING = {
  "base-rate": "base rate",
  "named.value": "the user named this value",
  "named.label": "the user named this record by a label",
  "named.word": "the user said a word of this record",
  "named.none": "the user did not name this record",
  "named.partly": "the user named some of its values",
  "named.lately": "the user's latest message names it",
  "other-named.value": "the user named another value of the list instead",
  "other-named.label": "the user named another record by a label instead",
  "other-named.word": "the user said a word of another record instead",
  "other-named.none": "the user named none of the list",
  "tool-named.none": "the user said no word of the tool's name",
  "tool-named.partly": "the user said some words of the tool's name",
  "tool-named.fully": "the user said the words of the tool's name",
  "constant.named": "the user said one of its fixed arguments",
  "constant.unnamed": "the user said none of its fixed arguments",
  "read-match.0": "no record read so far matches the user's words",
  "read-match.1": "a record already read has one thing that the user said",
  "read-match.2-3": "a record already read has a few things that the user said",
  "read-match.4+": "a record already read has many things that the user said",
  "read-match.alone": "a record already read alone matches the user's words",
  "source-match.0": "the source has nothing that the user said",
  "source-match.1-2": "the source has a little that the user said",
  "source-match.3+": "the source has much that the user said",
  "source-rank.worse": "another source matches the user's words better",
  "source-rank.tied": "other sources match the user's words as well",
  "source-rank.best": "the source matches the user's words best",
  "source.named": "the user named the source",
  "source.before-message": "the user spoke after the source",
  "source.before-write": "a write came after the source",
  "said.doubtful": "the user probably did not give this value",
  "said.possible": "the user may have given this value",
  "said.likely": "the user probably gave this value",
  "said.sure": "the user plainly gave this value",
  "said.now": "the latest message gave its value",
  "said.earlier": "an earlier message gave its value",
  "said.best": "no other value in the user's words is likelier",
  "said.second": "another value in the user's words is likelier",
  "message.first": "it is the user's first message",
  "message.later": "it is a later message of the user's",
  "source-age.0": "the source is new",
  "source-age.1": "the source is one call old",
  "source-age.2-3": "the source is two or three calls old",
  "source-age.4+": "the source is old",
  "source-chance.low": "the source is a doubtful lookup",
  "source-chance.medium": "the source is a likely lookup",
  "source-chance.high": "the source is a near-certain lookup",
  "list-size.1": "it is the only one",
  "list-size.2": "its list has two",
  "list-size.3-4": "its list has three or four",
  "list-size.5-8": "its list has five to eight",
  "list-size.9+": "its list is long",
  "list.last": "it is the last of its list",
  "list.read-one": "the agent itself read one of the list",
  "list.read-several": "the agent itself read several of the list",
  "list.looked-up": "others of the list were looked up",
  "unread-before.0": "it is the next unread of its list",
  "unread-before.1": "one unread comes before it",
  "unread-before.2-3": "two or three unread come before it",
  "unread-before.4+": "many unread come before it",
  "tool-calls.0": "the agent has not called this tool",
  "tool-calls.1": "the agent has called this tool once",
  "tool-calls.2+": "the agent has called this tool often",
  "parallel-calls": "the agent makes calls in parallel",
  "writes.0": "nothing was written yet",
  "writes.1+": "something was written",
  "stale.read": "the agent read it before a write",
  "stale.looked-up": "it was looked up before a write",
  "stale.source": "neither it nor its source was read since the write",
};

/** What a field can hold, besides a value of `map.ids`, which its position stands for. */
const FIELD_CLASSES = {
  absent: "absent",
  true: "true",
  false: "false",
  empty: "empty",
  "one-item": "one item",
  "two-items": "two items",
  "several-items": "several items",
  other: "another value",
};

export type FieldClass = keyof typeof FIELD_CLASSES;

/** Three kinds take a parameter: `after:TOOL`, `says:WORD`, and `field:PATH=CLASS` or `field:PATH=POSITION`. */
export type EvidenceId = keyof typeof WORDING | `${"after" | "says" | "field"}:${string}`;

export const BASE_RATE = "base-rate" satisfies EvidenceId;

export const cueWordOf = (id: string): string | undefined => /^says:(.+)$/.exec(id)?.[1];

export function fieldEvidenceOf(id: string): { field: string; holds: string; position?: number } | undefined {
  const [, field, holds = ""] = /^field:(.+)=([\w-]+)$/s.exec(id) ?? [];
  return field ? { field, holds, position: /^\d+$/.test(holds) ? Number(holds) : undefined } : undefined;
}

const wordsById = new Map(Object.entries(WORDING));
const wordsByClass = new Map(Object.entries(FIELD_CLASSES));

/** A piece of evidence in words. An id that we do not know stands for itself. */
export function describeEvidence(id: string): string {
  if (id === `after:${MESSAGE_SITE}`) return "the user has just spoken";
  if (id.startsWith("after:")) return id.replace("after:", "the agent just called ");
  if (id.startsWith("says:")) return `the user says "${cueWordOf(id)}"`;
  const about = fieldEvidenceOf(id);
  if (about) return `${about.field} is ${wordsByClass.get(about.holds) ?? `value ${about.holds}`}`;
  return wordsById.get(id) ?? id;
}
