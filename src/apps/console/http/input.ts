// Middleware that checks a request. A handler reads the result with `c.req.valid`, and the pages get its type.
import type { Env, HonoRequest, MiddlewareHandler } from "hono";
import type { z } from "zod";
import { HttpError } from "./error.ts";

const TYPES: Record<string, string> = {
  string: "text",
  number: "a number",
  int: "a whole number",
  boolean: "true or false",
  array: "a list",
  object: "a JSON object",
};

/** What is wrong with a field whose schema does not say so itself. The pages show these to the user. */
function inPlainWords(issue: z.core.$ZodRawIssue): string {
  const units: Record<string, string> = { string: " characters", array: " items" };
  switch (issue.code) {
    case "invalid_type":
      return `give ${TYPES[issue.expected] ?? issue.expected}`;
    case "invalid_value":
      return `give one of ${issue.values.join(", ")}`;
    case "too_big":
      return `give at most ${issue.maximum}${units[issue.origin] ?? ""}`;
    case "too_small":
      return issue.origin in units ? "it cannot be empty" : `give at least ${issue.minimum}`;
    case "unrecognized_keys":
      return `there is no field ${issue.keys.join(" or ")}`;
    default:
      return "it is not valid";
  }
}

function validator<Part extends "json" | "query">(part: Part, read: (request: HonoRequest) => unknown) {
  return <Checked extends object, Given>(
    schema: z.ZodType<Checked, Given>,
  ): MiddlewareHandler<Env, string, { in: Record<Part, Given>; out: Record<Part, Checked> }> =>
    async (c, next) => {
      const { data, error } = schema.safeParse(await read(c.req), { error: inPlainWords });
      if (error) {
        const problems = error.issues.map(
          ({ path: [field], message }) => (field ? `${String(field)}: ` : "") + message,
        );
        throw new HttpError(400, [...new Set(problems)].join("; "));
      }
      c.req.addValidatedData(part, data);
      await next();
    };
}

export const query = validator("query", (request) => request.query());

/** Unlike Hono's own validator, it takes a body of any content type, as `curl -d` sends it. */
export const jsonBody = validator("json", (request) =>
  request.json().catch((error) => {
    if (!(error instanceof SyntaxError)) throw error;
    throw new HttpError(400, "the request's body is not JSON", "Send a JSON object.");
  }),
);
