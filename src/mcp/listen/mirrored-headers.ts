import type { IncomingHttpHeaders } from "node:http";
import type { Headers } from "../http/client.ts";
import { decodeHeaderValue, HEADER_MISMATCH, PARAM_HEADER_PREFIX } from "../http/mirror.ts";
import { Rejection } from "./rejection.ts";

/** A gateway in front may have routed or allowed the request by its headers, so they must say what the body says. */
export function checkHeaders(headers: IncomingHttpHeaders, expected: Headers): void {
  for (const [name, value] of Object.entries(expected)) {
    const given = headers[name];
    if (typeof given === "string" && isSameValue(decodeHeaderValue(given), decodeHeaderValue(value))) continue;
    const fault = given === undefined ? "is missing" : "does not match the body";
    throw new Rejection(400, `The header ${name} ${fault}.`, { code: HEADER_MISMATCH });
  }
}

function isSameValue(given: string, expected: string): boolean {
  return given === expected || (/^-?\d+\.0+$/.test(given) && given.replace(/\.0+$/, "") === expected);
}

/** The `Mcp-Param-*` headers, which an intermediary passes on whether or not it knows them. */
export function paramHeadersOf(headers: IncomingHttpHeaders): Headers {
  const entries = Object.entries(headers).filter(([name]) => name.startsWith(PARAM_HEADER_PREFIX));
  return Object.fromEntries(entries.map(([name, value]) => [name, String(value)]));
}
