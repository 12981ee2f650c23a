import { Validator } from "@cfworker/json-schema";
import { type JsonObject, stringifyJson } from "../../episode/json.ts";

const validators = new WeakMap<JsonObject, Validator>();

/** Whether arguments keep to a tool's input schema. A schema that cannot be applied rules nothing out. */
export function fitsSchema(args: JsonObject, schema: JsonObject | undefined): boolean {
  if (!schema) return true;
  try {
    let validator = validators.get(schema);
    if (!validator) {
      validator = new Validator(JSON.parse(stringifyJson(schema)), "2020-12");
      validators.set(schema, validator);
    }
    return validator.validate(JSON.parse(stringifyJson(args))).valid;
  } catch {
    return true;
  }
}
