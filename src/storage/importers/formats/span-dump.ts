import type { JsonObject } from "../../../core/json/json.ts";
import { labelAt, listAt, objectAt, objectsAt, stringAt } from "../../../core/json/members.ts";
import type { TraceSpan } from "../traces/activity.ts";
import { traceFormat } from "../traces/trace-format.ts";

/** Spans as the Python SDK holds and prints them: under `spans`, in an array, or one after another. */
export const spanDumpFormat = traceFormat("span-dump", "span dumps", (value) => {
  const spans = objectsAt(listAt(value, "spans") ?? [value]);
  return spans.some((span) => objectAt(span, "attributes") && "start_time" in span) ? spans.map(spanOf) : undefined;
});

function spanOf(span: JsonObject): TraceSpan {
  const context = objectAt(span, "context") ?? span;
  const events = objectsAt(span, "events").map((event) => objectAt(event, "attributes"));
  return {
    trace: labelAt(context, "trace_id") ?? "",
    id: labelAt(context, "span_id") ?? "",
    parent: labelAt(span, "parent", "span_id") ?? labelAt(span, "parent_id") ?? labelAt(span, "parent_span_id"),
    name: stringAt(span, "name") ?? "",
    startMs: milliseconds(span, "start_time"),
    endMs: milliseconds(span, "end_time"),
    failed: stringAt(span, "status", "status_code")?.toLowerCase() === "error",
    attributes: Object.assign({}, ...events, objectAt(span, "attributes")),
  };
}

/** A time is in nanoseconds, or an ISO date with microseconds, which order spans that start in one millisecond. */
function milliseconds(span: JsonObject, key: string): number {
  const time = labelAt(span, key) ?? "";
  if (Number.isFinite(Number(time))) return Number(time) / 1e6;
  return Date.parse(time) + Number(`0.${/\.\d{3}(\d+)/.exec(time)?.[1] ?? 0}`) || 0;
}
