// Typed access to JSON that others wrote. A member that is missing or of another type is simply not there.
import { isJsonObject, isNumber, type Json, type JsonObject } from "./json.ts";

export function memberAt(value: Json | undefined, ...path: string[]): Json | undefined {
  return path.reduce((at, key) => (isJsonObject(at) && Object.hasOwn(at, key) ? at[key] : undefined), value);
}

export function stringAt(value: Json | undefined, ...path: string[]): string | undefined {
  const member = memberAt(value, ...path);
  return typeof member === "string" ? member : undefined;
}

/** As a double, so for times and scores, never for ids. */
export function numberAt(value: Json | undefined, ...path: string[]): number | undefined {
  const member = memberAt(value, ...path);
  return isNumber(member) ? Number(String(member)) : undefined;
}

/** A string, or a number's digits. */
export function labelAt(value: Json | undefined, ...path: string[]): string | undefined {
  const member = memberAt(value, ...path);
  return typeof member === "string" || isNumber(member) ? String(member) : undefined;
}

export function objectAt(value: Json | undefined, ...path: string[]): JsonObject | undefined {
  const member = memberAt(value, ...path);
  return isJsonObject(member) ? member : undefined;
}

export function listAt(value: Json | undefined, ...path: string[]): Json[] | undefined {
  const member = memberAt(value, ...path);
  return Array.isArray(member) ? member : undefined;
}

/** The objects in a list; none if there is no list. */
export function objectsAt(value: Json | undefined, ...path: string[]): JsonObject[] {
  return listAt(value, ...path)?.filter(isJsonObject) ?? [];
}
