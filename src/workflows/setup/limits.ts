import { deadlineMsOf, type Policy } from "../../runtime/policy.ts";
import { limitsIn } from "../../storage/formats/limits-file.ts";
import { causeOf } from "../../util/errors.ts";

export interface CurrentLimits {
  /** Deleting it makes the proxy find them out again. */
  file: string;
  pause?: { why: "refused" | "slowed"; until: string };
  rate?: { perMinute: number; until: string };
  atOnce?: number;
  /** The tools that take longer than the deadline. */
  tooSlow: string[];
}

/** The limits in force for the server that logs to this folder. */
export function currentLimits(logs: string, policy: Policy | undefined, warn: (text: string) => void) {
  const deadlineMs = deadlineMsOf(policy ?? {});
  const isInForce = (limit: { until_unix_ms: number }) => limit.until_unix_ms > Date.now();
  const endOf = (limit: { until_unix_ms: number }) => new Date(limit.until_unix_ms).toISOString();
  try {
    const all = limitsIn(logs).map(
      ({ file, pause, rate, at_once, slow_tools }): CurrentLimits => ({
        file,
        pause: pause && isInForce(pause) ? { why: pause.why, until: endOf(pause) } : undefined,
        rate: rate && isInForce(rate) ? { perMinute: rate.per_minute, until: endOf(rate) } : undefined,
        atOnce: at_once?.calls,
        tooSlow: slow_tools.flatMap(({ tool, ms }) => (ms >= deadlineMs ? tool : [])),
      }),
    );
    const current = all.filter(({ pause, rate, atOnce, tooSlow }) => pause || rate || atOnce || tooSlow.length > 0);
    return current.length > 0 ? current : undefined;
  } catch (error) {
    return void warn(`cannot read the server's limits in ${logs}: ${causeOf(error)}`);
  }
}
