import type { Savings } from "../../../core/evaluate/savings/savings.ts";
import type { Mode } from "../../../core/sessions/episode.ts";
import type { Voucher } from "../../../core/sessions/tool.ts";
import type { HostId } from "../../../hosts/host.ts";
import type { ServerMode } from "../../../runtime/policy.ts";
import type { RegisteredServer } from "../../../storage/formats/registry.ts";
import type { NextStep } from "../../../workflows/setup/next-step.ts";
import type { ServerChange } from "../../../workflows/setup/plan.ts";

/** The part of a policy that the console edits. `flow` is a flow's id, or the path of one that is kept elsewhere. */
export type PolicySettings = { mode: ServerMode } & Pick<
  RegisteredServer,
  "flow" | "decider" | "threshold" | "holdout"
>;

export type ServerSettings = Omit<RegisteredServer, "configs"> & PolicySettings;

export interface Period {
  startUnixMs: number;
  sessions: Record<Mode, number>;
}

export interface Activity {
  unit: "minute" | "hour" | "day";
  /** The last 30, the oldest first. */
  periods: Period[];
}

export interface Server extends ServerSettings {
  /** False for one that only a host's config or its logs make known. */
  isRegistered: boolean;
  /** The hosts' files that have it, and what each runs. `off` is without the proxy. */
  configs: { host: HostId; title: string; file: string; mode: ServerMode | "off" }[];
  /** What the hosts run. With no config, its policy once it has a session, or else the mode of its newest one. */
  running?: ServerMode | "off";
  /** Whether the hosts run something other than these settings. */
  needsRewrite: boolean;
  /** Whether the configs that wrap it disagree among themselves. */
  configsDiffer: boolean;
  sessions: number;
  activity: Activity;
  savings: Savings;
  /** The file of a flow that is shadowed beside the served one. */
  shadowed?: string;
  /** The id of a flow that was learned, and is not in use yet. */
  candidate?: string;
  next: NextStep;
}

export interface ServerList {
  servers: Server[];
  hosts: { id: HostId; title: string }[];
  warnings: string[];
}

export interface ToolRow {
  name: string;
  description?: string;
  /** Who says that it only reads. Without anyone, it counts as a write. */
  readBy?: Voucher;
  isMarked: boolean;
}

export interface Connection {
  revision: string;
  tools: ToolRow[];
}

export interface HostConfig {
  text: string;
  /** The file to merge it into. */
  file: string;
  notes: string[];
}

export type RewriteKind = "rewrite" | "unwrap";

export interface Rewrite {
  files: { title: string; file: string; reload: string; servers: ServerChange[] }[];
  /** The flows that it copies into use, each with how it differs from the one that it replaces. */
  installs: { from: string; to: string; changes?: string }[];
  policies: { file: string; changes: string }[];
  /** Whether a restart is needed afterwards, as sentences. */
  restart: string[];
  /** Names this very change, to be sent back in order to make it. */
  digest: string;
}
