import type { Call } from "../../episode/episode.ts";
import { isJsonObject, type Json } from "../../episode/json.ts";
import { scalarsOf } from "../../episode/mentions.ts";
import { wordsOf } from "../../episode/values.ts";
import type { Exchange, History } from "../state.ts";
import { type ListedRecord, picksOf } from "./records.ts";

/** A shorter value is too likely to be said by chance. */
const MIN_LABEL_CHARS = 4;
const MAX_EXCHANGE_CHARS = 32_000;
/** People name a long id by its last digits. */
const ENDING = / (?:ending|ends)(?: in| with)? (\d{3,})(?= )/g;

/** An id in a write, and the ids of the records that the exchange names in its place. */
export interface Flag {
  argument: string;
  value: string;
  named: string[];
}

/**
 * Flags each id in a write that belongs to one record of a list, when the exchange names only others of that list.
 * To raise few false alarms, the write's record counts as named by any value that sets it apart from the other,
 * while the other must be named by an id or by a text field that no third record shares.
 */
export function checkProposal(call: Call, { agent, user }: Exchange, earlier: History["calls"]): Flag[] {
  const said = phrase(`${agent.slice(-MAX_EXCHANGE_CHARS)} ${user.slice(0, MAX_EXCHANGE_CHARS)}`);
  const isSaid = (value: string) => phrase(value).trim() !== "" && said.includes(phrase(value));
  const endings = [...said.matchAll(ENDING)].map(([, digits = ""]) => digits);
  const picks = picksOf(call, earlier);
  return picks.flatMap(({ argument, id: value, lists }) => {
    // A write that replaces one record with another is expected to name the first.
    const passedElsewhere = picks.filter((pick) => pick.argument !== argument).map(({ id }) => id);
    const named = new Set<string>();
    for (const { records, chosen } of lists) {
      if (chosen.ids.some((id) => isSaid(id) || endings.some((digits) => id.endsWith(digits)))) return [];
      const saidOfChosen = labels(scalarsOf(chosen.value)).filter(isSaid);
      const isTelling = tellsApart(records);
      if (saidOfChosen.some(isTelling)) return [];
      for (const other of records) {
        const isNamed = other.ids.some(isSaid) || labels(textFields(other.value)).filter(isTelling).some(isSaid);
        if (!isNamed || other.ids.some((id) => passedElsewhere.includes(id))) continue;
        if (saidOfChosen.some((label) => !scalarsOf(other.value).includes(label))) continue;
        const id = other.ids.find(isSaid) ?? other.ids[0];
        if (id !== undefined) named.add(id);
      }
    }
    return named.size > 0 ? [{ argument, value, named: [...named] }] : [];
  });
}

/** Text as its words between spaces, so that `includes` finds whole words, and `gift_box` is "gift box". */
function phrase(text: string): string {
  return ` ${wordsOf(text.replaceAll("_", " ")).join(" ")} `;
}

function labels(values: string[]): string[] {
  return values.filter((label) => label.length >= MIN_LABEL_CHARS);
}

function textFields(record: Json): string[] {
  return isJsonObject(record) ? Object.values(record).filter((value) => typeof value === "string") : [];
}

/** Tests whether only one of the records holds a value. */
function tellsApart(records: ListedRecord[]): (label: string) => boolean {
  const holders = new Map<string, number>();
  for (const { value } of records) {
    for (const label of new Set(labels(scalarsOf(value)))) holders.set(label, (holders.get(label) ?? 0) + 1);
  }
  return (label) => holders.get(label) === 1;
}
