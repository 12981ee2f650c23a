// The evidence that needs the user's words.
import type { EvidenceId } from "../../flows/evidence.ts";
import { valuesIn } from "../../json/values.ts";
import type { Handles, Naming } from "../mentions/naming.ts";
import type { Said } from "../mentions/said.ts";
import { type Phrase, phraseOf, type Speech } from "../mentions/speech.ts";
import type { Candidate } from "../state/candidates.ts";
import type { Holding, Listing, Memory } from "../state/memory.ts";
import { scale } from "./scale.ts";

const MAX_ARGUMENTS_MATCHED = 8;

const bestRead = scale([0, 1, 3], ["read-match.0", "read-match.1", "read-match.2-3", "read-match.4+"]);
const sourceMatch = scale([0, 2], ["source-match.0", "source-match.1-2", "source-match.3+"]);
const leadOverRivals = scale([-1, 0], ["source-rank.worse", "source-rank.tied", "source-rank.best"]);
const saidChance = scale([0.3, 0.55, 0.8], ["said.doubtful", "said.possible", "said.likely", "said.sure"]);
const nameShare = scale([0, 0.99], ["tool-named.none", "tool-named.partly", "tool-named.fully"]);

/** How one record was named. `strongest` is the strongest naming in its list, if it has others beside it. */
export function namingFacts(
  { values, labels }: Handles,
  naming: Naming,
  strongest: Naming | undefined,
  user: Speech,
): EvidenceId[] {
  const facts: EvidenceId[] = [`named.${naming}`];
  if (strongest && (naming !== strongest || naming === "none")) facts.push(`other-named.${strongest}`);
  if (naming !== "none" && [...values, ...labels].some((phrase) => user.justSaid(phrase))) {
    facts.push("named.lately");
  }
  if (naming !== "value" && values.some((phrase) => user.said(phrase))) facts.push("named.partly");
  return facts;
}

/** How sure it is that the user gave a call's values. */
export function saidFacts({ chance, age }: Omit<Said, "value">, all: Candidate[]): EvidenceId[] {
  const isBest = all.every(({ said }) => (said?.chance ?? 0) <= chance);
  return [saidChance(chance), age === 0 ? "said.now" : "said.earlier", isBest ? "said.best" : "said.second"];
}

/** Whether the request speaks of what this tool does. */
export function requestFacts({ rule }: Listing, user: Speech): EvidenceId[] {
  const said = rule.nameWords.filter((word) => user.has(word)).length;
  const facts: EvidenceId[] = [nameShare(said / (rule.nameWords.length || 1))];
  if (rule.constants.length > 0)
    facts.push(rule.constants.some((phrase) => user.said(phrase)) ? "constant.named" : "constant.unnamed");
  for (const { word, fact } of rule.cueWords) if (user.has(word)) facts.push(fact);
  return facts;
}

/** Whether results already read hold things that the user said, which tells if the wanted record has been found. */
export function matchFacts({ source, rule }: Listing, holdings: (Holding | undefined)[], memory: Memory): EvidenceId[] {
  const { user } = memory;
  const matchesIn = (phrases: Phrase[]) => user.saidAmong(phrases);
  const facts: EvidenceId[] = [];
  const read = holdings.flatMap((holding) => (holding?.phrases ? [matchesIn(holding.phrases)] : []));
  if (read.length > 0) facts.push(bestRead(Math.max(...read.map((matches) => matches.length))));
  const standsAlone = (own: string[]) =>
    own.some((match) => read.every((other) => other === own || !other.includes(match)));
  if (read.length > 1 && read.some(standsAlone)) facts.push("read-match.alone");

  const own = matchesIn(source.phrases).length;
  facts.push(sourceMatch(own));
  const rivals = memory.listings.filter((other) => other.rule === rule && other.source !== source);
  if (rivals.length > 0)
    facts.push(leadOverRivals(own - Math.max(...rivals.map((other) => matchesIn(other.source.phrases).length))));
  const asked = valuesIn(source.args, MAX_ARGUMENTS_MATCHED);
  if (asked.length > 0 && asked.every((value) => user.said(phraseOf(value)))) facts.push("source.named");
  return facts;
}
