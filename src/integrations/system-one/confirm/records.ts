import { isJsonObject, type Json } from "../../../core/json/json.ts";
import { valueIdentity } from "../../../core/json/values.ts";
import { viewsOf } from "../../../core/results/views.ts";
import type { Call, ToolResult } from "../../../core/sessions/episode.ts";
import { scalarsOf } from "../../../core/sessions/mentions.ts";
import { countEach } from "../../../util/collections.ts";
import { type History, MAX_CALLS_RECALLED } from "../model/state.ts";

/** Of all results together, so that one write cannot stall the proxy. */
const MAX_SEARCHED_CHARS = 2 ** 20;
const MAX_RECORDS_PER_LIST = 1000;
const MAX_ARGUMENT_VALUES = 256;
const MAX_ID_CHARS = 256;

const ID_FIELD = /(?:^|[\W_])(?:id|key|number|code|path|uri|slug)$|[a-z](?:Id|ID)$/;
const DATE_OR_AMOUNT = /^(?:\d{4}-\d\d-\d\d|\d\d?:\d\d|-?\d+\.\d+$)/;

/** One item of a list, or one entry of a map of like things. */
export interface ListedRecord {
  value: Json;
  /** Its key, or itself if it is a plain value, and its fields that look like ids. No other record has them. */
  ids: string[];
}

/** The ids of listed records in a call's arguments, each with the earlier results' lists that have it, newest first. */
export function picksOf({ args }: Call, earlier: History["calls"]) {
  let chars = 0;
  const recent = earlier
    .slice(-MAX_CALLS_RECALLED)
    .flatMap(({ result }) => (result && !result.failed ? result : []))
    .reverse()
    .filter(({ text }) => {
      chars += text.length;
      return chars <= MAX_SEARCHED_CHARS;
    });
  const values = Object.entries(args).flatMap(([argument, tree]) => scalarsOf(tree).map((id) => ({ argument, id })));
  return values.slice(0, MAX_ARGUMENT_VALUES).flatMap(({ argument, id }) => {
    if (id.length > MAX_ID_CHARS) return [];
    const lists = recent
      .filter((result) => mayHold(result, id))
      .flatMap(listsIn)
      .flatMap((records) => records.filter(({ ids }) => ids.includes(id)).map((chosen) => ({ records, chosen })));
    return lists.length > 0 ? [{ argument, id, lists }] : [];
  });
}

/** Spares parsing a result that cannot hold the id, however the result escapes it. */
function mayHold({ text, structured }: ToolResult, id: string): boolean {
  return structured !== undefined || (id.match(/[A-Za-z0-9]+/g) ?? []).every((piece) => text.includes(piece));
}

const listsByResult = new WeakMap<ToolResult, ListedRecord[][]>();

function listsIn(result: ToolResult): ListedRecord[][] {
  const known = listsByResult.get(result);
  if (known) return known;
  const { data, structured, lines } = viewsOf(result);
  const lists: ListedRecord[][] = [];
  const queue = [data, structured, lines];
  for (const tree of queue) {
    if (!Array.isArray(tree) && !isJsonObject(tree)) continue;
    const members = Object.entries(tree).slice(0, MAX_RECORDS_PER_LIST);
    if (members.length > 1 && (Array.isArray(tree) || areAlike(members.map(([, member]) => member)))) {
      lists.push(toRecords(members.map(([key, value]) => ({ value, key: Array.isArray(tree) ? undefined : key }))));
    }
    queue.push(...members.map(([, member]) => member));
  }
  listsByResult.set(result, lists);
  return lists;
}

/** A map's entries are records when they are objects with a field in common. */
function areAlike(members: Json[]): boolean {
  const [first] = members;
  const sharedByAll = (field: string) => members.every((member) => isJsonObject(member) && field in member);
  return isJsonObject(first) && Object.keys(first).some(sharedByAll);
}

function toRecords(members: { value: Json; key?: string }[]): ListedRecord[] {
  const records = members.map(({ value, key }) => ({ value, ids: [...new Set([key ?? [], idsOf(value)].flat())] }));
  const holders = countEach(records.flatMap(({ ids }) => ids));
  return records.map(({ value, ids }) => ({ value, ids: ids.filter((id) => holders.get(id) === 1) }));
}

function idsOf(record: Json): string[] {
  const fields: [string, Json][] = isJsonObject(record) ? Object.entries(record) : [["id", record]];
  const spelled = fields.flatMap(([field, value]) => {
    const id = valueIdentity(value);
    return id && !DATE_OR_AMOUNT.test(id) ? [{ field, id, isText: typeof value === "string" }] : [];
  });
  const named = spelled.filter(({ field }) => ID_FIELD.test(field) || ID_FIELD.test(field.toLowerCase()));
  const shaped = spelled.filter(({ field, id, isText }) => isText && (field === "name" || /^\S*\d\S*$/.test(id)));
  return (named.length > 0 ? named : shaped).map(({ id }) => id);
}
