import { LoaderCircle } from "lucide-react";
import type { Job } from "../../../src/apps/console/jobs/job-files.ts";
import type { JobRequest } from "../../../src/apps/console/jobs/request.ts";
import { Badge, type Tone } from "../../components/badge.tsx";

export const KINDS: Record<JobRequest["kind"], { label: string; purpose: string }> = {
  learn: { label: "Learn", purpose: "Learns a candidate flow from the sessions. What is served does not change." },
  replay: { label: "Replay", purpose: "Scores a flow on the sessions, offline." },
  promote: { label: "Promote", purpose: "Writes a candidate with only the lookups that proved to be the agent's own." },
  audit: { label: "Audit", purpose: "Checks whether a flow still fits the server and the agent." },
  savings: { label: "Savings", purpose: "Compares served conversations with those that were held out." },
  redact: { label: "Redact", purpose: "Writes a pseudonymized copy of the sessions, to share." },
};

const STATUSES: Record<Job["status"], [label: string, tone: Tone]> = {
  running: ["Running", "info"],
  done: ["Done", "good"],
  found: ["Found something", "warn"],
  failed: ["Failed", "bad"],
  cancelled: ["Cancelled", "plain"],
  interrupted: ["Cut off", "warn"],
};

export const titleOf = ({ parameters: { kind, server } }: Job): string => `${KINDS[kind].label} · ${server}`;

export function StatusBadge({ status }: Pick<Job, "status">) {
  const [label, tone] = STATUSES[status];
  return (
    <Badge tone={tone}>
      {status === "running" && <LoaderCircle className="spin" />}
      {label}
    </Badge>
  );
}
