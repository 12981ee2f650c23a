import type { ClientErrorStatusCode } from "hono/utils/http-status";
import { StrettoError } from "../../../util/errors.ts";

/** A request that the console turns down, with the status to answer. */
export class HttpError extends StrettoError {
  readonly status: ClientErrorStatusCode;

  constructor(status: ClientErrorStatusCode, problem: string, next?: string) {
    super(problem, next);
    this.status = status;
  }
}

export const notFound = (what: string): HttpError =>
  new HttpError(404, `there is no such ${what}`, "It may have been deleted.");
