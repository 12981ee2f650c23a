import type { Context } from "hono";
import type { z } from "zod";
import { HttpError } from "./refusal.ts";

export async function bodyOf<Shape>(c: Context, schema: z.ZodType<Shape>): Promise<Shape> {
  const body: unknown = await c.req.json().catch((error) => {
    if (!(error instanceof SyntaxError)) throw error;
    throw new HttpError(400, "the request's body is not JSON", "Send a JSON object.");
  });
  return checked(body, schema);
}

export function queryOf<Shape>(c: Context, schema: z.ZodType<Shape>): Shape {
  return checked(c.req.query(), schema);
}

function checked<Shape>(value: unknown, schema: z.ZodType<Shape>): Shape {
  const result = schema.safeParse(value);
  if (result.success) return result.data;
  const problems = result.error.issues.map(({ path, message }) =>
    path[0] ? `${String(path[0])}: ${message}` : message,
  );
  throw new HttpError(400, [...new Set(problems)].join("; "));
}
