// Middleware that checks a request. A handler reads the result with `c.req.valid`, and the pages get its type.
import type { Env, MiddlewareHandler } from "hono";
import type { z } from "zod";
import { HttpError } from "./error.ts";

type Check<Part extends string, Given, Checked> = MiddlewareHandler<
  Env,
  string,
  { in: Record<Part, Given>; out: Record<Part, Checked> }
>;

/** Unlike Hono's own validator, it takes a body of any content type, as `curl -d` sends it. */
export function jsonBody<Checked extends object, Given>(
  schema: z.ZodType<Checked, Given>,
): Check<"json", Given, Checked> {
  return async (c, next) => {
    const body: unknown = await c.req.json().catch((error) => {
      if (!(error instanceof SyntaxError)) throw error;
      throw new HttpError(400, "the request's body is not JSON", "Send a JSON object.");
    });
    c.req.addValidatedData("json", checked(body, schema));
    await next();
  };
}

export function query<Checked extends object, Given>(
  schema: z.ZodType<Checked, Given>,
): Check<"query", Given, Checked> {
  return (c, next) => {
    c.req.addValidatedData("query", checked(c.req.query(), schema));
    return next();
  };
}

function checked<Shape>(value: unknown, schema: z.ZodType<Shape>): Shape {
  const result = schema.safeParse(value);
  if (result.success) return result.data;
  const problems = result.error.issues.map(({ path, message }) =>
    path[0] ? `${String(path[0])}: ${message}` : message,
  );
  throw new HttpError(400, [...new Set(problems)].join("; "));
}
