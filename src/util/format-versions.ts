import { StrettoError } from "./errors.ts";

/** The version that we write of each stored format, by the key that holds it. The flow's is in flow/format.ts. */
export const FORMAT_VERSIONS = {
  stretto_mcp_log: 2,
  stretto_flow_log: 1,
  stretto_confirm_log: 1,
  stretto_arbiter: 1,
  stretto_answer: 1,
  stretto_servers: 1,
  stretto_undo: 1,
  stretto_call: 1,
  stretto_place: 1,
  stretto_job: 1,
  stretto_policy: 1,
} as const;

const KNOWN = Object.entries(FORMAT_VERSIONS);

/** Throws if a later release wrote this record. Ask before checking its fields. `what` names it, as in "the job". */
export function refuseNewer(record: unknown, what: string): void {
  if (typeof record !== "object" || record === null) return;
  for (const [key, known] of KNOWN) {
    const stated: unknown = Reflect.get(record, key);
    const version = typeof stated === "number" ? stated : 0;
    if (version <= known) continue;
    const problem = `${what} has version ${version} of its format, and this stretto reads up to version ${known}`;
    throw new StrettoError(problem, "Upgrade stretto.");
  }
}
