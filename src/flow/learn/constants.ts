import { canonicalJson, isJsonObject, type Json, parseJson } from "../../episode/json.ts";
import type { Tool } from "../../episode/tool.ts";
import type { Slot } from "../binding/describe.ts";
import type { ValueSource } from "../format.ts";

const MAX_SMALL_NUMBER = 1000;
const NAMES_A_RECORD = /(?:^|[_-])(?:id|ids|number|no|key)$|[a-z](?:Id|ID|Ids|Number|Key)$/;

export const namesRecord = ({ arg, field }: Slot): boolean => NAMES_A_RECORD.test(field ?? arg);

function memberOf(schema: Json | undefined, name: string): Json | undefined {
  return isJsonObject(schema) && Object.hasOwn(schema, name) ? schema[name] : undefined;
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
  return Array.isArray(value) && value.every((item) => isDeclared(item, memberOf(schema, "items")));
}

/**
 * Whether a value can be the same for everyone: a boolean, nothing at all, a value of the tool's own schema, or a
 * small number that sets an option. Any other could be one busy customer's, and needs the user's word.
 */
export function isImpersonal(value: Json, tool: Tool | undefined, { arg, field }: Slot, alone: boolean): boolean {
  if (value === null || typeof value === "boolean" || ["{}", "[]", '""'].includes(canonicalJson(value))) return true;
  const ofArgument = memberOf(memberOf(tool?.inputSchema, "properties"), arg);
  if (isDeclared(value, field === undefined ? ofArgument : memberOf(memberOf(ofArgument, "properties"), field)))
    return true;
  const small = typeof value === "number" && Number.isInteger(value) && Math.abs(value) <= MAX_SMALL_NUMBER;
  // A number that is all that a call is given, or all that it must be given, picks a record.
  const required = memberOf(tool?.inputSchema, "required");
  const picksRecord =
    Array.isArray(required) && required.length > 0
      ? required.length === 1 && required[0] === arg
      : alone && ofArgument === undefined;
  return small && !picksRecord && !namesRecord({ arg, field });
}

/** Undefined for a number that a flow file would round. */
export function constantSource(value: Json, namedByUser: boolean): ValueSource | undefined {
  const text = canonicalJson(value);
  const constant = JSON.parse(text);
  if (canonicalJson(parseJson(JSON.stringify(constant))) !== text) return undefined;
  return { constant, ...(namedByUser && { named_by_user: true }) };
}
