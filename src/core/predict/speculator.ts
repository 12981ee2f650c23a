import { type Flow, MESSAGE_SITE } from "../flows/format.ts";
import { sparedBy } from "../flows/independence.ts";
import { type Call, type HostChange, keyWithDefaults, type ToolResult } from "../sessions/episode.ts";
import { barOf, readVoucher, type Tool } from "../sessions/tool.ts";
import { fitsSchema } from "./binding/fits-schema.ts";
import { NO_SPACE, type Space } from "./delivery.ts";
import { PathGuard } from "./guards.ts";
import type { AskedLookup, NotAllowed, Offer, Verdict } from "./offer.ts";
import { type ConversationState, Run, type SpeculatorOptions } from "./run.ts";
import { type CompiledFlow, compileFlow } from "./state/compiled-flow.ts";
import { Memory, type Scope } from "./state/memory.ts";
import { UserRequest } from "./state/user-request.ts";

/** One of the agent's calls, from when it is sent until it ends. */
export interface Ticket extends Call {
  key: string;
  write: boolean;
  scope: Scope;
  /** How many writes had begun once it was sent. */
  writes: number;
}

/** Why a flow's tool may not be looked up on this server. */
export type ReadRefusal =
  "not-in-flow" | "not-listed" | "marked-as-write" | "unmarked" | "needs-tasks" | "hidden-from-model" | "needs-user";

/** The rule on reads: the flow must hold the tool as a read, and the live server must agree. */
export function refusalOf(flow: Flow, name: string, live: Tool | undefined): ReadRefusal | undefined {
  if (!Object.hasOwn(flow.tools, name)) return "not-in-flow";
  if (!live) return "not-listed";
  if (!readVoucher(live, flow.tools[name]?.read_by === "user")) {
    return readVoucher(live, true) ? "unmarked" : "marked-as-write";
  }
  return live.execution?.taskSupport === "required" ? "needs-tasks" : barOf(live);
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
  readonly #guard: PathGuard;
  readonly #pending = new Set<Ticket>();
  readonly #state: ConversationState;
  #messageScope: Scope = new Set();

  constructor(flow: Flow, options: SpeculatorOptions) {
    this.#guard = new PathGuard(options.excludes);
    this.#state = {
      plan: compileFlow(flow),
      memory: new Memory(),
      claimed: new Map(),
      options,
      lookupsMade: 0,
      request: new UserRequest(),
      writeInFlight: () => [...this.#pending].some((ticket) => ticket.write),
      objection: (offer) => this.#objection(offer),
    };
  }

  /** Changes the flow and the options. What the agent holds is remembered; another flow's offers are withdrawn. */
  use(flow: Flow, options: SpeculatorOptions): void {
    this.#state.options = options;
    this.#guard.exclude(options.excludes);
    const plan: CompiledFlow = compileFlow(flow);
    if (plan === this.#state.plan) return;
    this.#state.plan = plan;
    this.#state.memory.listings = [];
  }

  /** A replay passes the same message object each time, so that it is parsed once. */
  hear(role: "user" | "assistant", text: string, message: ToolResult = { text, failed: false }): void {
    const { memory, plan, options, request } = this.#state;
    request.heardMessage();
    if (role === "user") this.#messageScope = options.shared ? new Set() : undefined;
    if (role === "user") memory.hear(plan, message, this.#messageScope);
    else memory.replied();
  }

  /** Starts a run on the message that was heard last. Undefined if the flow was not learned for that. */
  prompted(space: Space): Run | undefined {
    const trigger = { site: MESSAGE_SITE, failed: false, scope: this.#messageScope };
    return this.#state.plan.taggers && new Run(this.#state, trigger, space);
  }

  /** The host has made a change; or, with no cause, something passed unread that may have been a write. */
  gap(cause?: HostChange): void {
    if (cause) this.#state.memory.forget();
    else this.#state.memory.writes++;
    if (cause === "reset") this.#state.memory.reset();
    this.#dropClaims();
    this.#state.memory.steps = [];
  }

  /** Whether a sibling's call is a write is for that sibling to say. */
  called({ tool, args }: Call, write = !isRead(this.#state.plan.flow, tool, this.#state.options.toolOf(tool))): Ticket {
    const { memory, options } = this.#state;
    const key = this.#keyOf({ tool, args });
    const scope = options.shared ? memory.tiesOf(key) : undefined;
    const ticket = { tool, args, key, write, scope, writes: memory.writes + Number(write) };
    if (this.#pending.size > 0) memory.batches = true;
    memory.countCall(tool);
    this.#state.request.called();
    this.#guard.agentUsed(args);
    if (write) this.#noteWrite(tool);
    else memory.hold(ticket.key, { by: "agent" });
    this.#pending.add(ticket);
    return ticket;
  }

  /** False when a result of this tool could bring no offer. */
  mayOffer(tool: string): boolean {
    return this.#state.memory.listings.length > 0 || this.#state.plan.rulesAt.has(tool);
  }

  /** The call ended without a result. */
  abandoned(ticket: Ticket): void {
    this.#pending.delete(ticket);
  }

  /** Takes in a call's result. The run that this starts may add a block to it, within `space`. */
  returned(ticket: Ticket, result: ToolResult, space: Space): Run {
    // An app made this call, and the model would see neither its result nor our lookups.
    if (barOf(this.#state.options.toolOf(ticket.tool)) === "hidden-from-model") result = { text: "", failed: true };
    this.#pending.delete(ticket);
    this.#state.memory.observe(this.#state.plan, ticket, result, ticket.scope);
    return new Run(this.#state, { site: ticket.tool, failed: result.failed, scope: ticket.scope }, space);
  }

  /** The agent was given this result without asking for it, and not by this speculator. */
  given(call: Call, result: ToolResult): void {
    this.returned(this.called(call), result, NO_SPACE).abandon();
  }

  /** Starts a run that is to `decide` which of a sibling's lookups this server's own rules and limits allow. */
  asked(lookups: AskedLookup[]): { run: Run; offers: Offer[] } {
    const unexplained = { binding: "", threshold: this.#state.options.threshold ?? 0, evidence: [], origins: [] };
    const offers = lookups.map((lookup) => ({ ...lookup, ...unexplained, key: this.#keyOf(lookup) }));
    const trigger = { site: "", failed: false, scope: undefined };
    return { run: new Run(this.#state, trigger, { ...NO_SPACE, size: Infinity }), offers };
  }

  /** A sibling has delivered these with the result of this call, or else with the message that was heard last. */
  deliveredElsewhere(lookups: (AskedLookup & { result: ToolResult })[], carrier?: Ticket): void {
    const { memory, plan, claimed, request } = this.#state;
    const { scope, writes } = carrier ?? { scope: this.#messageScope, writes: memory.writes };
    const keys = new Set<string>();
    for (const { tool, args, chance, result } of lookups) {
      const key = this.#keyOf({ tool, args });
      keys.add(key);
      // One that was asked of this server has been counted.
      if (!claimed.delete(key)) {
        this.#state.lookupsMade++;
        request.lookups++;
      }
      if (writes === memory.writes && !memory.current(key)) memory.hold(key, { by: "lookup" });
      memory.observe(plan, { tool, args, key }, result, scope, { owner: keys, chance });
    }
    memory.release(keys, keys);
  }

  #keyOf(call: Call): string {
    return keyWithDefaults(call, this.#state.plan.flow.tools[call.tool]?.defaults);
  }

  #noteWrite(tool: string): void {
    this.#state.memory.write(sparedBy(this.#state.plan.flow, tool));
    this.#dropClaims();
  }

  #dropClaims(): void {
    const { memory, claimed } = this.#state;
    claimed.clear();
    // Reads of the same turn are on their way to the agent, whichever side of the write they fall on.
    for (const { key, write } of this.#pending) if (!write) memory.hold(key, { by: "agent" });
  }

  #objection(offer: Offer): Verdict | undefined {
    const { tool, args } = offer;
    const live = this.#state.options.toolOf(tool);
    offer.cause = this.#whyNotAllowed(tool, live);
    if (offer.cause) return "not-allowed";
    if (this.#state.options.isHeldBack?.(tool)) return "held-back";
    if (!this.#guard.allows(args)) return "excluded-path";
    return fitsSchema(args, live?.inputSchema, this.#state.plan.flow.tools[tool]?.omitted)
      ? undefined
      : "invalid-arguments";
  }

  #whyNotAllowed(tool: string, live: Tool | undefined): NotAllowed | undefined {
    const { options, plan } = this.#state;
    if (options.only?.includes(tool) === false) return "not-approved";
    const refusal = refusalOf(plan.flow, tool, live);
    if (refusal) return refusal === "unmarked" || refusal === "marked-as-write" ? "not-read-only" : "not-callable";
    return options.isResting?.(tool) ? "resting" : undefined;
  }
}
