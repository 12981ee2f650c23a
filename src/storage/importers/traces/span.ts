import type { JsonObject } from "../../../core/json/json.ts";

/** A span, whatever file it came in. */
export interface TraceSpan {
  trace: string;
  id: string;
  parent: string | undefined;
  name: string;
  /** Unix milliseconds, with a fraction. */
  startMs: number;
  endMs: number;
  failed: boolean;
  /** Those of its events too, since the conventions allow messages on either. */
  attributes: JsonObject;
}
