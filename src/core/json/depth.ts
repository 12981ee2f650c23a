import { isJsonObject, type Json, type JsonObject } from "./json.ts";

export const MAX_DEPTH_LEVELS = 256;

export const isTooDeep = (value: Json): boolean => !nestsWithin(value, MAX_DEPTH_LEVELS);

/** For an object that is compared and written out again: one that could overflow the stack counts as empty. */
export function emptyIfTooDeep(object: JsonObject): JsonObject {
  return isTooDeep(object) ? {} : object;
}

function nestsWithin(value: Json, levels: number): boolean {
  if (!Array.isArray(value) && !isJsonObject(value)) return true;
  return levels > 0 && Object.values(value).every((inner) => nestsWithin(inner, levels - 1));
}
