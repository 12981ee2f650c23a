import { type Slot, slotName } from "../flows/bindings.ts";
import type { ValueSource } from "../flows/format.ts";
import { canonicalJson, isJsonObject, type Json, parseJson } from "../json/json.ts";
import { memberAt } from "../json/members.ts";
import type { Call } from "../sessions/episode.ts";
import { mentions, scalarsOf } from "../sessions/mentions.ts";
import { argumentsOf, type Tool } from "../sessions/tool.ts";
import { type Filled, filledSlots } from "./propose.ts";

const MAX_SMALL_NUMBER = 1000;
const NAMES_A_RECORD = /ids?$|(?:^|[_-])(?:number|no|key|pk)$|[_-](?:num|nr)$/i;
const NAMES_A_PAGE = /^page[_-](?:number|num|nr|no)$/i;
const NAMES_A_POSITION = /page|offset|start|skip/i;
const NAMES_A_SIZE = /size|per|limit|max/i;

export const namesPosition = (name: string): boolean => NAMES_A_POSITION.test(name) && !NAMES_A_SIZE.test(name);

export function namesRecord({ arg, field }: Slot): boolean {
  const name = (field ?? arg).replace(/(?<=[a-z])(?=[A-Z])/g, "_");
  return NAMES_A_RECORD.test(name) && !NAMES_A_PAGE.test(name);
}

/** What a tool's input schema says of a slot. */
export function schemaOf(tool: Tool | undefined, { arg, field }: Slot): Json | undefined {
  return memberAt(tool?.inputSchema, "properties", arg, ...(field === undefined ? [] : ["properties", field]));
}

/** The values that a schema spells out, in any of its branches. */
function declaredValues(schema: Json | undefined): Json[] {
  if (!isJsonObject(schema)) return [];
  const listed = (name: string) => (Array.isArray(schema[name]) ? schema[name] : []);
  const single = [schema.default, schema.const].filter((value) => value !== undefined);
  return [...listed("enum"), ...single, ...[...listed("anyOf"), ...listed("oneOf")].flatMap(declaredValues)];
}

function isDeclared(value: Json, schema: Json | undefined): boolean {
  if (declaredValues(schema).some((declared) => canonicalJson(declared) === canonicalJson(value))) return true;
  return Array.isArray(value) && value.every((item) => isDeclared(item, memberAt(schema, "items")));
}

/** Whether the server itself wrote this text, in its description of the tool or of the argument. */
export function isDescribed(text: string, tool: Tool | undefined, slot: Slot): boolean {
  const schema = schemaOf(tool, slot) ?? null;
  return [tool?.description ?? "", ...scalarsOf(schema)].some((description) => mentions(description, text));
}

const numberKey = (slot: Filled): string => `${slotName(slot)} ${slot.value}`;

/** A number that is all that a call is given, or all that it must be given, picks a record. */
function picksRecord({ arg }: Slot, { args }: Call, tool: Tool | undefined): boolean {
  const required = tool ? argumentsOf(tool).required : [];
  if (required.length > 0) return required.length === 1 && required[0] === arg;
  return Object.keys(args).length === 1 && schemaOf(tool, { arg }) === undefined;
}

/** The numbers that pick a record in some call of a session. Under the same name they do so in its other calls. */
export function recordNumbers(calls: Call[], tools: Map<string, Tool>): Set<string> {
  const picking = calls.flatMap((call) =>
    filledSlots(call).filter((slot) => typeof slot.value === "number" && picksRecord(slot, call, tools.get(call.tool))),
  );
  return new Set(picking.map(numberKey));
}

/** Whether a number may be counted upward, as a page is. Counting ids would walk into other people's records. */
export function mayCount(slot: Filled, records: ReadonlySet<string>): boolean {
  return !namesRecord(slot) && (!records.has(numberKey(slot)) || NAMES_A_POSITION.test(slotName(slot)));
}

/**
 * Whether a value can be the same for everyone: a boolean, nothing at all, a value that the tool's own schema or
 * description spells out, or a small number that sets an option. Any other could be one busy customer's, and needs the user's word.
 */
export function isImpersonal(slot: Filled, tool: Tool | undefined, records: ReadonlySet<string>): boolean {
  const { value } = slot;
  if (value === null || typeof value === "boolean" || ["{}", "[]", '""'].includes(canonicalJson(value))) return true;
  if (isDeclared(value, schemaOf(tool, slot))) return true;
  if (!namesRecord(slot) && [value].flat().every((item) => typeof item === "string" && isDescribed(item, tool, slot)))
    return true;
  const small = typeof value === "number" && Number.isInteger(value) && Math.abs(value) <= MAX_SMALL_NUMBER;
  return small && !records.has(numberKey(slot)) && !namesRecord(slot);
}

/** Undefined for a number that a flow file would round. */
export function constantSource(value: Json, namedByUser: boolean): ValueSource | undefined {
  const text = canonicalJson(value);
  const constant = JSON.parse(text);
  if (canonicalJson(parseJson(JSON.stringify(constant))) !== text) return undefined;
  return { constant, ...(namedByUser && { named_by_user: true }) };
}
