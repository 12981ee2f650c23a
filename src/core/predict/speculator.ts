import type { Random } from "../../util/random.ts";
import type { Flow } from "../flows/format.ts";
import { type Call, callKey, type ToolResult } from "../sessions/episode.ts";
import { readVoucher, type Tool } from "../sessions/tool.ts";
import { fitsSchema } from "./binding/fits-schema.ts";
import { PathGuard } from "./guards.ts";
import type { Offer, Verdict } from "./offer.ts";
import { Run, type RunHost, type SpaceLeft } from "./run.ts";
import type { Decider } from "./score.ts";
import { type CompiledFlow, compileFlow } from "./state/compiled-flow.ts";
import { Memory } from "./state/memory.ts";

const DEFAULT_PER_CALL = 12;
const DEFAULT_PER_SESSION = 60;
/** What most hosts show of one result. */
export const DEFAULT_MAX_CHARS = 30_000;

export interface SpeculatorOptions {
  /** The tool as the server lists it now. */
  toolOf(name: string): Tool | undefined;
  decider?: Decider;
  /** Replaces the threshold that the flow's costs give. */
  threshold?: number;
  perCall?: number;
  perSession?: number;
  /** Narrows the tools that may be looked up. */
  only?: Iterable<string>;
  /** Globs of paths that are never passed, beyond the hidden and credential-like ones. */
  excludes?: readonly string[];
  isResting?(tool: string): boolean;
  explore?: { epsilon: number; random: Random };
}

/** One of the agent's calls, from when it is sent until it ends. */
export interface Ticket extends Call {
  key: string;
  write: boolean;
}

/** Why a flow's tool may not be looked up on this server. */
export type ReadRefusal = "not-in-flow" | "not-listed" | "marked-as-write" | "unmarked" | "needs-tasks";

/** The rule on reads: the flow must hold the tool as a read, and the live server must agree. */
export function refusalOf(flow: Flow, name: string, live: Tool | undefined): ReadRefusal | undefined {
  if (!Object.hasOwn(flow.tools, name)) return "not-in-flow";
  if (!live) return "not-listed";
  if (!readVoucher(live, flow.tools[name]?.read_by === "user")) {
    return readVoucher(live, true) ? "unmarked" : "marked-as-write";
  }
  return live.execution?.taskSupport === "required" ? "needs-tasks" : undefined;
}

/** Whether a call of this tool leaves the server's state as it was. Whatever is not known as a read is a write. */
export function isRead(flow: Flow, name: string, live: Tool | undefined): boolean {
  const held = Object.hasOwn(flow.tools, name) ? flow.tools[name] : undefined;
  return live ? readVoucher(live, held?.read_by === "user") !== undefined : held !== undefined;
}

/**
 * Takes what one conversation has seen, and says which lookups to make. Serving, shadow, replay and learning all
 * drive this class, so a replayed figure is what the proxy would have done.
 */
export class Speculator {
  readonly #options: SpeculatorOptions;
  readonly #only: ReadonlySet<string> | undefined;
  readonly #guard: PathGuard;
  readonly #pending = new Set<Ticket>();
  readonly #host: RunHost;

  constructor(flow: Flow, options: SpeculatorOptions) {
    this.#options = options;
    this.#only = options.only && new Set(options.only);
    this.#guard = new PathGuard(options.excludes);
    this.#host = {
      plan: compileFlow(flow),
      memory: new Memory(),
      claimed: new Map(),
      options,
      perCall: options.perCall ?? DEFAULT_PER_CALL,
      lookupsLeft: options.perSession ?? DEFAULT_PER_SESSION,
      writeInFlight: () => [...this.#pending].some((ticket) => ticket.write),
      objection: (offer) => this.#objection(offer),
    };
  }

  /** Changes the flow. What the agent holds is remembered; the old flow's offers are withdrawn. */
  useFlow(flow: Flow): void {
    const plan: CompiledFlow = compileFlow(flow);
    if (plan === this.#host.plan) return;
    this.#host.plan = plan;
    this.#host.memory.listings = [];
  }

  hear(role: "user" | "assistant", text: string): void {
    this.#host.memory.hear(role, text);
  }

  /** Something passed unread. It may have been a write. */
  gap(): void {
    this.#noteWrite();
    this.#host.memory.steps = [];
  }

  called({ tool, args }: Call): Ticket {
    const { memory, plan } = this.#host;
    const write = !isRead(plan.flow, tool, this.#options.toolOf(tool));
    const ticket = { tool, args, key: callKey({ tool, args }), write };
    if (this.#pending.size > 0) memory.batches = true;
    memory.countCall(tool);
    this.#guard.agentUsed(args);
    if (write) this.#noteWrite();
    else memory.hold(ticket.key, { by: "agent" });
    this.#pending.add(ticket);
    return ticket;
  }

  /** The call ended without a result. */
  abandoned(ticket: Ticket): void {
    this.#pending.delete(ticket);
  }

  /** Takes in a call's result. The run that this starts may add a block to it, within `room`. */
  returned(ticket: Ticket, result: ToolResult, room: SpaceLeft): Run {
    this.#pending.delete(ticket);
    this.#host.memory.observe(this.#host.plan, ticket, result);
    return new Run(this.#host, ticket.tool, result.failed, room);
  }

  #noteWrite(): void {
    const { memory, claimed } = this.#host;
    memory.writes++;
    claimed.clear();
    // Reads of the same turn are on their way to the agent, whichever side of the write they fall on.
    for (const { key, write } of this.#pending) if (!write) memory.hold(key, { by: "agent" });
  }

  #objection({ tool, args }: Offer): Verdict | undefined {
    const live = this.#options.toolOf(tool);
    const narrowedOut = this.#only?.has(tool) === false || this.#options.isResting?.(tool);
    if (narrowedOut || refusalOf(this.#host.plan.flow, tool, live)) return "not-allowed";
    if (!this.#guard.allows(args)) return "excluded-path";
    return fitsSchema(args, live?.inputSchema, this.#host.plan.flow.tools[tool]?.omitted)
      ? undefined
      : "invalid-arguments";
  }
}
