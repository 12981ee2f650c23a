import { Validator } from "@cfworker/json-schema";
import { type JsonObject, stringifyJson } from "../../json/json.ts";

const validators = new WeakMap<JsonObject, Validator>();

/**
 * Whether arguments keep to a tool's input schema. `waived` are required arguments that the server is known to fill
 * in itself. A schema that cannot be applied rules nothing out.
 */
export function fitsSchema(args: JsonObject, schema: JsonObject | undefined, waived: string[] = []): boolean {
  if (!schema) return true;
  const required = Array.isArray(schema.required) ? schema.required.map(String) : [];
  if (required.some((name) => !Object.hasOwn(args, name) && !waived.includes(name))) return false;
  try {
    let validator = validators.get(schema);
    if (!validator) {
      validator = new Validator({ ...JSON.parse(stringifyJson(schema)), required: [] }, "2020-12");
      validators.set(schema, validator);
    }
    return validator.validate(JSON.parse(stringifyJson(args))).valid;
  } catch {
    return true;
  }
}
