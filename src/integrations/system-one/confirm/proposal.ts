import { isJsonObject, type Json } from "../../../core/json/json.ts";
import { wordsOf } from "../../../core/json/values.ts";
import type { Call } from "../../../core/sessions/episode.ts";
import { scalarsOf } from "../../../core/sessions/mentions.ts";
import { countEach, entryOf } from "../../../util/collections.ts";
import type { History, LastMessages } from "../model/state.ts";
import { type ListedRecord, picksOf } from "./records.ts";

/** A shorter value is too likely to be said by chance. */
const MIN_LABEL_CHARS = 4;
/** People shorten a name of up to this many words to one of them. */
const MAX_NAME_WORDS = 3;
const MAX_EXCHANGE_CHARS = 32_000;
/** People name a long id by its last digits. */
const ENDING = / (?:ending|ends)(?: in| with)? (\d{3,})(?= )/g;

type IsSaid = (value: string) => boolean;

/**
 * Flags each id in a write that belongs to one record of a list, when the exchange names only others of that list.
 * To raise fewer false alarms, the write's record counts as named by anything that sets it apart from the other,
 * while the other must be named by an id or by a whole text field that no third record shares. `named` holds
 * the ids of those others.
 */
export function checkProposal(call: Call, { agent, user }: LastMessages, earlier: History["calls"]) {
  const said = phrase(`${agent.slice(-MAX_EXCHANGE_CHARS)} ${user.slice(0, MAX_EXCHANGE_CHARS)}`);
  const isSaid: IsSaid = (value) => /\S/.test(phrase(value)) && said.includes(phrase(value));
  const endings = [...said.matchAll(ENDING)].map(([, digits = ""]) => digits);
  const namedByList = new Map<ListedRecord[], ListedRecord[]>();
  const picks = picksOf(call, earlier);
  return picks.flatMap(({ argument, id: value, lists }) => {
    const ownIds = lists.flatMap(({ chosen }) => chosen.ids);
    if (ownIds.some((id) => isSaid(id) || endings.some((digits) => id.endsWith(digits)))) return [];
    // A write that replaces one record with another is expected to name the first.
    const passedElsewhere = picks.filter((pick) => pick.argument !== argument).map(({ id }) => id);
    const hints = lists.flatMap(({ chosen }) => hintsOf(chosen)).filter((hint) => isSaid(hint) || isSaid(`${hint}s`));
    const named = lists.flatMap(({ records, chosen }) => {
      return entryOf(namedByList, records, () => namedRecords(records, isSaid))
        .filter(({ ids }) => !ids.some((id) => passedElsewhere.includes(id)))
        .filter((other) => hints.every((hint) => phrase(scalarsOf(other.value).join(" ")).includes(phrase(hint))))
        .flatMap((other) => (other === chosen ? [] : (other.ids.find(isSaid) ?? other.ids.slice(0, 1))));
    });
    return named.length > 0 ? [{ argument, value, named: [...new Set(named)] }] : [];
  });
}

/** Text as its words between spaces, so that `includes` finds whole words, and `snake_case` is two. */
function phrase(text: string): string {
  return ` ${wordsOf(text.replaceAll("_", " ")).join(" ")} `;
}

const isLabel = (value: string) => value.length >= MIN_LABEL_CHARS;

function textFields(record: Json): string[] {
  return isJsonObject(record) ? Object.values(record).filter((value) => typeof value === "string") : [];
}

/** Whatever someone might say of a record: any of its values, or one word of a short name. */
function hintsOf({ value }: ListedRecord): string[] {
  const names = textFields(value).map(wordsOf);
  return [...scalarsOf(value), ...names.filter((words) => words.length <= MAX_NAME_WORDS).flat()].filter(isLabel);
}

function namedRecords(records: ListedRecord[], isSaid: IsSaid): ListedRecord[] {
  const holders = countEach(records.flatMap(({ value }) => [...new Set(textFields(value))]));
  const names = (label: string) => isLabel(label) && holders.get(label) === 1 && isSaid(label);
  return records.filter(({ ids, value }) => ids.some(isSaid) || textFields(value).some(names));
}
