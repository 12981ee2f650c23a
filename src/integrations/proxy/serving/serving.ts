import { join } from "node:path";
import { toolsLookedUp } from "../../../core/flows/bindings.ts";
import type { Flow } from "../../../core/flows/format.ts";
import { cachedViews } from "../../../core/predict/binding/roots.ts";
import type { Outcome } from "../../../core/predict/offer.ts";
import { isRead, type Speculator, type Ticket } from "../../../core/predict/speculator.ts";
import type { ToolResult } from "../../../core/sessions/episode.ts";
import type { RequestId } from "../../../mcp/message.ts";
import type { LiveTools } from "../assist/live-tools.ts";
import type { CallFollower, OpenCall } from "../assist/open-call.ts";
import type { Answer, OwnRequests } from "../assist/own-requests.ts";
import { Deliverer } from "../delivery/deliverer.ts";
import { DEFAULT_FLOW_DEADLINE_MS } from "../flags.ts";
import type { ProxySession } from "../session.ts";
import { guarded, warnOnce } from "../stderr.ts";
import { DecisionLog } from "./decision-log.ts";
import { HeldResult, type Plan } from "./held-result.ts";
import type { Lookup } from "./lookup.ts";
import { refusalNotice } from "./refusals.ts";
import { Repeats } from "./repeats.ts";
import { Resting } from "./resting.ts";
import type { ServingSetup } from "./setup.ts";
import { Speculators } from "./speculators.ts";
import { startedTask, type Write, Writes, wasCutOff } from "./writes.ts";

/** How long a write counts as under way when its end is never seen. */
const ABANDONED_WRITE_MS = 30_000;
const UNWATCHED_WRITE_MS = 15 * 60_000;
/** However slow the agent's call was, lookups get this share of the deadline. */
const LEAST_DEADLINE_SHARE = 1 / 8;

/** One of the agent's calls, as its conversation's speculator knows it. */
interface Tracked {
  open: OpenCall;
  speculator: Speculator;
  ticket: Ticket;
}

/** Serves the flow in one session: tells each conversation's speculator of its calls, and holds their results. */
export class Serving {
  readonly setup: ServingSetup;
  readonly session: ProxySession;
  readonly requests: OwnRequests;
  readonly shadow: boolean;
  readonly log: DecisionLog | undefined;
  readonly resting = new Resting();
  readonly writes = new Writes();
  /** Whether the server has ever answered with a task, and so may be at work when no request is open. */
  usesTasks = false;
  readonly #speculators: Speculators;
  readonly #deliverer: Deliverer;
  readonly #repeats = new Repeats();
  /** Each with what to do should it end before its speculator has seen the result. */
  readonly #held = new Map<HeldResult, () => void>();
  #released = false;

  constructor(setup: ServingSetup, session: ProxySession, requests: OwnRequests) {
    const { flowLog, record, flowShadow = false, flowExplore } = setup.options;
    this.setup = setup;
    this.session = session;
    this.requests = requests;
    this.shadow = flowShadow;
    this.#speculators = new Speculators(setup, this.resting);
    this.#deliverer = new Deliverer(setup.options, session.shared, (tool) => carriesLookups(setup.flow.current, tool));
    const path = flowLog ?? (record && join(record, `${session.id}.flow.jsonl`));
    const mode = flowShadow ? "shadow" : "serve";
    this.log = path
      ? new DecisionLog(path, {
          session: session.id,
          mode,
          decider: setup.decider,
          explores: flowExplore !== undefined,
        })
      : undefined;
  }

  /** A page of the tool list is on its way to the host. Returns true if another was sent in its place. */
  listed(answer: Answer, tools: LiveTools): boolean {
    this.#noticeRefusals(tools);
    const adapted = this.#deliverer.adaptList(answer);
    if (!adapted) return false;
    this.session.relay.toHost(adapted);
    this.session.record("proxy", adapted);
    return true;
  }

  called(open: OpenCall): CallFollower {
    const { call, conversation } = open;
    this.writes.expire();
    void this.setup.flow.refresh();
    const speculator = conversation.mode === "holdout" ? undefined : this.#speculators.of(open);
    const tracked = speculator && { open, speculator, ticket: speculator.called(call) };
    const write = this.#beginIfWrite(open, speculator);
    if (tracked) {
      this.log?.sent(call, open.request.id);
      this.#repeats.called(tracked.speculator, tracked.ticket);
      void this.#fetchTools(open);
    }
    const abandon = abandoner(speculator, tracked?.ticket);
    return {
      cancelled: () => (write ? this.writes.detach(write, ABANDONED_WRITE_MS, abandon) : void abandon()),
      answered: (answer, result) => {
        const task = answer && startedTask(answer.response);
        this.usesTasks ||= task !== undefined;
        if (write && (task !== undefined || !answer || wasCutOff(answer.frame))) {
          this.writes.detach(write, task === undefined ? ABANDONED_WRITE_MS : UNWATCHED_WRITE_MS, abandon, task);
          return false;
        }
        if (write) this.writes.end(write);
        if (tracked && answer && result) return this.#hold(tracked, answer, result, abandon);
        abandon();
        if (tracked && answer?.frame.isSkimmed) {
          warnOnce(`a result of ${call.tool} is over the limit of 4 MiB, so no lookups are made from it`);
          this.log?.handedBack(open, "result-too-large");
        }
        return false;
      },
    };
  }

  /** A request passed unread, and may be a write. Returns what to call when it is answered. */
  unreadRequest(): () => void {
    this.#speculators.gap();
    return this.writes.detach(this.#beginWrite(undefined), UNWATCHED_WRITE_MS, () => {});
  }

  holds(id: RequestId): boolean {
    return [...this.#held.keys()].some(({ open }) => open.request.id === id);
  }

  cancelHeld(id: RequestId): void {
    for (const held of this.#held.keys()) if (held.open.request.id === id) held.cancel();
  }

  /** The session is ending, so nothing is held from now on. */
  release(): void {
    this.#released = true;
    for (const held of this.#held.keys()) held.release();
  }

  forget(held: HeldResult): void {
    this.#held.get(held)?.();
    this.#held.delete(held);
  }

  noteOutcome({ open, owner }: HeldResult, lookups: Lookup[], outcome: Outcome | undefined): void {
    if (this.#released) return;
    for (const tool of new Set(lookups.map(({ offer }) => offer.tool))) {
      this.resting.noteRun(
        tool,
        lookups.some((lookup) => lookup.offer.tool === tool && lookup.worked),
      );
    }
    for (const { offer, result } of outcome?.delivered ?? []) {
      this.#repeats.delivered(owner, offer.key);
      if (this.setup.rescorer || this.setup.options.confirmJudge) open.conversation.noteCall(offer, result);
    }
  }

  async close(): Promise<void> {
    await this.log?.close();
  }

  #beginIfWrite({ call: { tool }, tools }: OpenCall, owner: Speculator | undefined): Write | undefined {
    const reads = () => isRead(this.setup.flow.current, tool, tools.get(tool));
    if (!reads()) return this.#beginWrite(owner);
    if (tools.known || tools.get(tool)) return undefined;
    // Only the flow says that it reads, and the list that is on its way may say otherwise.
    for (const held of this.#held.keys()) if (held.started) held.overtake();
    return this.writes.begin({ owner: undefined, provesRead: reads });
  }

  #beginWrite(owner: Speculator | undefined): Write {
    // Conversations are apart, but the server's state is one.
    for (const held of this.#held.keys()) if (held.started || held.owner !== owner) held.overtake();
    return this.writes.begin({ owner });
  }

  #hold(tracked: Tracked, answer: Answer, result: ToolResult, abandon: () => void): boolean {
    const { open, speculator } = tracked;
    const deadlineMs = this.setup.options.flowDeadline ?? DEFAULT_FLOW_DEADLINE_MS;
    const tookMs = performance.now() - open.sentMs;
    // Some hosts give up on a call after a few seconds.
    const waitMs = Math.min(deadlineMs, Math.max(LEAST_DEADLINE_SHARE * deadlineMs, 2 * deadlineMs - tookMs));
    const awaited = result.failed ? [] : [this.setup.flow.refresh(), this.#fetchTools(open)].filter(Boolean);
    const withheld = this.shadow || answer.frame.isBatch ? undefined : answer.frame;
    const held = new HeldResult(this, open, speculator, withheld, waitMs);
    this.#held.set(held, () => held.started || abandon());
    const begin = () => held.begin(() => this.#plan(tracked, answer, result));
    if (this.#released) held.release();
    else if (awaited.length > 0) void Promise.all(awaited).then(begin);
    else begin();
    return withheld !== undefined;
  }

  #fetchTools(open: OpenCall): Promise<void> | undefined {
    if (this.shadow || !open.mayAsk) return undefined;
    return open.tools.fetch(open)?.then(() => guarded("checking the tools", () => this.#noticeRefusals(open.tools)));
  }

  #noticeRefusals(tools: LiveTools): void {
    const notice = tools.known && refusalNotice(this.setup.flow.current, tools, this.setup.options.flowTools);
    if (notice) warnOnce(notice);
  }

  #plan({ open, speculator, ticket }: Tracked, answer: Answer, result: ToolResult): Plan | undefined {
    this.session.conversations.listen(open.conversation);
    speculator.useFlow(this.setup.flow.current);
    const carrier = result.failed ? undefined : this.#deliverer.carrierOf(open, answer);
    const run = speculator.returned(ticket, result, { maxChars: carrier?.room ?? 0, measure: carrier?.measure });
    if (!result.failed && isSite(this.setup.flow.current, open.call.tool) && isTooDeep(result)) {
      warnOnce(`a result of ${open.call.tool} nests past the limit of 256 levels, so no lookups are made from it`);
    }
    const obstacle = result.failed ? "call-failed" : this.#obstacle(open, speculator);
    if (carrier && !obstacle) return { run, carrier, result };
    run.abandon();
    this.log?.handedBack(open, obstacle ?? "result-cannot-carry");
    return undefined;
  }

  #obstacle({ mayAsk, tools }: OpenCall, speculator: Speculator) {
    if (this.writes.anyBesides(speculator)) return "write-in-flight";
    if (this.shadow) return undefined;
    return !mayAsk ? "not-initialized" : tools.known ? undefined : "no-tool-list";
  }
}

function isSite({ sites }: Flow, tool: string): boolean {
  return Object.hasOwn(sites, tool) && sites[tool]?.length !== 0;
}

/** Once the agent has read one item of a list, that result may bring the others. */
function carriesLookups(flow: Flow, tool: string): boolean {
  return isSite(flow, tool) || toolsLookedUp(flow).includes(tool);
}

/** Any other result of a size that we read has some view, unless it is blank. */
function isTooDeep(result: ToolResult): boolean {
  const isBlank = result.structured === undefined && !/[[{]/.test(result.text);
  return !isBlank && Object.keys(cachedViews(result)).length === 0;
}

/** Made out here so that a write which outlives its call does not keep the call's bytes. */
function abandoner(speculator: Speculator | undefined, ticket: Ticket | undefined): () => void {
  return () => ticket && speculator?.abandoned(ticket);
}
