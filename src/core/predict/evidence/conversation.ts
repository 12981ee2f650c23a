// The evidence that needs the user's words.
import { valuesIn } from "../../json/values.ts";
import type { Handles, Naming } from "../mentions/naming.ts";
import { type Phrase, phraseOf, type Speech } from "../mentions/speech.ts";
import type { Holding, Listing, Memory } from "../state/memory.ts";
import { scale } from "./scale.ts";

const MAX_ARGUMENTS_MATCHED = 8;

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
  none: "the user named none of the list",
};
const bestRead = scale(
  [0, "no record read so far matches the user's words"],
  [1, "a record already read has one thing that the user said"],
  [3, "a record already read has a few things that the user said"],
  "a record already read has many things that the user said",
);
const sourceMatch = scale(
  [0, "the source has nothing that the user said"],
  [2, "the source has a little that the user said"],
  "the source has much that the user said",
);
const leadOverRivals = scale(
  [-1, "another source matches the user's words better"],
  [0, "other sources match the user's words as well"],
  "the source matches the user's words best",
);
const nameShare = scale(
  [0, "the user said no word of the tool's name"],
  [0.99, "the user said some words of the tool's name"],
  "the user said the words of the tool's name",
);

/** How one record was named. `strongest` is the strongest naming in its list, if it has others beside it. */
export function namingFacts(
  { values, labels }: Handles,
  naming: Naming,
  strongest: Naming | undefined,
  user: Speech,
): string[] {
  const facts = [NAMED[naming]];
  if (strongest && (naming !== strongest || naming === "none")) facts.push(OTHER_NAMED[strongest]);
  if (naming !== "none" && [...values, ...labels].some((phrase) => user.justSaid(phrase))) {
    facts.push("the user's latest message names it");
  }
  if (naming !== "value" && values.some((phrase) => user.said(phrase))) facts.push("the user named some of its values");
  return facts;
}

/** Whether the request speaks of what this tool does. */
export function requestFacts({ rule }: Listing, user: Speech): string[] {
  const said = rule.nameWords.filter((word) => user.has(word)).length;
  const facts = [nameShare(said / (rule.nameWords.length || 1))];
  for (const { word, fact } of rule.cueWords) if (user.has(word)) facts.push(fact);
  return facts;
}

/** Whether results already read hold things that the user said, which tells if the wanted record has been found. */
export function matchFacts({ source, rule }: Listing, holdings: (Holding | undefined)[], memory: Memory): string[] {
  const { user } = memory;
  const matchesIn = (phrases: Phrase[]) => user.saidAmong(phrases);
  const facts: string[] = [];
  const read = holdings.flatMap((holding) => (holding?.phrases ? [matchesIn(holding.phrases)] : []));
  if (read.length > 0) facts.push(bestRead(Math.max(...read.map((matches) => matches.length))));
  const standsAlone = (own: string[]) =>
    own.some((match) => read.every((other) => other === own || !other.includes(match)));
  if (read.length > 1 && read.some(standsAlone)) facts.push("a record already read alone matches the user's words");

  const own = matchesIn(source.phrases).length;
  facts.push(sourceMatch(own));
  const rivals = memory.listings.filter((other) => other.rule === rule && other.source !== source);
  if (rivals.length > 0)
    facts.push(leadOverRivals(own - Math.max(...rivals.map((other) => matchesIn(other.source.phrases).length))));
  const asked = valuesIn(source.args, MAX_ARGUMENTS_MATCHED);
  if (asked.length > 0 && asked.every((value) => user.said(phraseOf(value)))) facts.push("the user named the source");
  return facts;
}
