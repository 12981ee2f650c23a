import type { Objective } from "../core/flows/objective.ts";
import type { Delivery } from "../core/predict/delivery.ts";

export const DECIDERS = ["arbiter", "reach", "habit"] as const;

/** How a server's lookups are made. `FlowRef` is a path in a policy file, and a loaded flow in a running program. */
export interface Policy<FlowRef = string> {
  /** The flow whose lookups are made. */
  serve?: FlowRef;
  /** A flow that only decides and logs, alone or beside the served one. */
  shadow?: FlowRef;
  /** The share of conversations that get no lookups. */
  holdout?: number;
  /** The only tools that may be looked up, whatever a flow holds. */
  approved_tools?: string[];
  /** Those of them that the server does not mark read-only, and that the user vouches for. */
  vouched_tools?: string[];
  /** Whether lookups may ride on the user's message, if the flow was learned for that. */
  approved_on_prompt?: boolean;
  /** The server whose loop keeps `serve` and `shadow` up to date. */
  auto?: string;
  /** `TOOL.ARG`, for each argument that the loop may bind to a fixed text. */
  approved_constants?: string[];
  /** Whether the loop may learn to fetch links found in free text. */
  approved_links?: boolean;
  /** `FROM:TO`, for each pair of servers between which a flow's lookups may carry values. */
  approved_shares?: string[];
  /** Narrows the approved tools, and stays as it is when a new flow is approved. */
  tools?: string[];
  /** Tools that are never looked up. */
  never?: string[];
  exclude?: string[];
  decider?: (typeof DECIDERS)[number];
  /** What the thresholds aim to save, in place of the aim that the flow was learned with. */
  optimize?: Objective;
  threshold?: number;
  explore?: number;
  per_call?: number;
  per_request?: number;
  per_session?: number;
  /** The most lookups a minute, over all conversations. */
  per_minute?: number;
  deadline_ms?: number;
  max_chars?: number;
  delivery?: Delivery;
}

export const SERVER_MODES = ["record", "shadow", "serve"] as const;
export type ServerMode = (typeof SERVER_MODES)[number];

export function modeOfPolicy({ serve, shadow }: Policy<unknown>): ServerMode {
  return serve ? "serve" : shadow ? "shadow" : "record";
}

/** What a flow does under a policy. Shadow comes first, so that it decides before the served flow delivers. */
export const ROLES = ["shadow", "serve"] as const;
export type Role = (typeof ROLES)[number];

export const DEFAULT_DEADLINE_MS = 2000;

export const deadlineMsOf = ({ deadline_ms }: Policy<unknown>): number => deadline_ms ?? DEFAULT_DEADLINE_MS;
