import { NO_SPACE, type Space } from "../core/predict/delivery.ts";
import type { AskedLookup, Delivered } from "../core/predict/offer.ts";
import type { Run } from "../core/predict/run.ts";
import type { Speculator, Ticket } from "../core/predict/speculator.ts";
import type { Call, ToolResult } from "../core/sessions/episode.ts";
import type { ActiveFlow } from "./active-flow.ts";
import type { Restrictions, ToolList } from "./adapter.ts";
import type { Conversation } from "./conversation.ts";
import { type Policy, ROLES, type Role } from "./policy.ts";
import type { SiblingOutcome, Siblings } from "./siblings.ts";

interface Lane {
  flow: ActiveFlow;
  speculator: Speculator;
  tickets: Map<Call, Ticket>;
}

/** Keeps a conversation's speculators up to date: one for the served flow, and one for the shadowed. */
export class Tracker {
  /** The host's, as they were when the latest run began. */
  restrictions: Restrictions | undefined;
  siblings: Siblings | undefined;
  readonly #conversation: Conversation;
  readonly #tools: ToolList;
  readonly #isResting: (tool: string) => boolean;
  readonly #lanes = new Map<Role, Lane>();
  /** A speculator that a new policy starts must know of these, since one may be a write. */
  readonly #open = new Set<Call>();
  #gaps = 0;

  constructor(
    conversation: Conversation,
    tools: ToolList,
    isResting: (tool: string) => boolean,
    onChange: (tracker: Tracker) => void,
  ) {
    this.#conversation = conversation;
    this.#tools = tools;
    this.#isResting = isResting;
    if (conversation.isAnonymous) return;
    conversation.onHear = ({ role, content }) => {
      for (const { speculator } of this.#lanes.values()) speculator.hear(role, content);
    };
    conversation.onChange = (change) => {
      for (const { speculator } of this.#lanes.values()) speculator.gap(change);
      onChange(this);
    };
  }

  get roles(): Role[] {
    return ROLES.filter((role) => this.#lanes.has(role));
  }

  flowOf(role: Role): ActiveFlow | undefined {
    return this.#lanes.get(role)?.flow;
  }

  /** False when no lookup could follow a result of this tool. */
  mayOffer(role: Role, tool: string): boolean {
    return this.#lanes.get(role)?.speculator.mayOffer(tool) === true;
  }

  /** Starts, changes and drops speculators to match the policy. */
  follow(policy: Policy<ActiveFlow>): void {
    for (const role of ROLES) {
      const flow = role === "serve" && this.#conversation.modeUnder(policy) === "holdout" ? undefined : policy[role];
      const lane = this.#lanes.get(role);
      if (!flow) this.#lanes.delete(role);
      else if (flow !== lane?.flow) this.#lanes.set(role, this.#laneFor(role, flow, lane));
    }
  }

  /** `gaps` counts the requests that have passed unread on the connection. */
  called(call: Call, gaps: number): void {
    for (const { speculator, tickets } of this.#lanes.values()) {
      if (gaps !== this.#gaps) speculator.gap();
      tickets.set(call, speculator.called(call));
    }
    this.#gaps = gaps;
    this.#open.add(call);
  }

  /** The agent has made this call of a sibling. Without a call, a sibling is answering the message that was heard last. */
  elsewhere(call?: Call, isWrite?: boolean): SiblingOutcome {
    const lanes = [...this.#lanes].flatMap(([role, { flow, speculator }]) =>
      flow.server === undefined ? [] : { role, speculator, ticket: call && speculator.called(call, isWrite) },
    );
    let isOpen = true;
    const returned: SiblingOutcome["returned"] = (result) => {
      for (const { speculator, ticket } of isOpen ? lanes : []) {
        if (ticket && result) speculator.returned(ticket, result, NO_SPACE).abandon();
        else if (ticket) speculator.abandoned(ticket);
      }
      isOpen = false;
    };
    const ended: SiblingOutcome["ended"] = (delivered = []) => {
      returned();
      for (const { role, speculator, ticket } of lanes) {
        if (role === "serve") speculator.deliveredElsewhere(delivered, ticket);
        else for (const lookup of delivered) speculator.given(lookup, lookup.result);
      }
    };
    return { returned, ended };
  }

  asked(lookups: AskedLookup[]): ReturnType<Speculator["asked"]> | undefined {
    return this.#lanes.get("serve")?.speculator.asked(lookups);
  }

  /** Undefined if no speculator in this role knows of the call. */
  returned(role: Role, call: Call, result: ToolResult, space: Space): Run | undefined {
    const lane = this.#lanes.get(role);
    const ticket = lane?.tickets.get(call);
    lane?.tickets.delete(call);
    this.#open.delete(call);
    return ticket && lane?.speculator.returned(ticket, result, space);
  }

  /** Starts a run on the message that was heard last. An anonymous conversation's speculator hears only this one. */
  prompted(role: Role, text: string, space: Space): Run | undefined {
    const speculator = this.#lanes.get(role)?.speculator;
    if (this.#conversation.isAnonymous) speculator?.hear("user", text);
    return speculator?.prompted(space);
  }

  /** The call is over, and these speculators will get no result for it. */
  abandoned(call: Call, roles: readonly Role[] = ROLES): void {
    this.#open.delete(call);
    for (const lane of roles.map((role) => this.#lanes.get(role))) {
      const ticket = lane?.tickets.get(call);
      if (ticket) lane?.speculator.abandoned(ticket);
      lane?.tickets.delete(call);
    }
  }

  given(call: Call, result: ToolResult): void {
    for (const { speculator } of this.#lanes.values()) speculator.given(call, result);
  }

  /** The shadowed flow must not offer what the served one has given the agent. */
  delivered(lookups: Delivered[]): void {
    for (const { offer, result } of lookups) this.#lanes.get("shadow")?.speculator.given(offer, result);
  }

  #laneFor(role: Role, flow: ActiveFlow, lane: Lane | undefined): Lane {
    const tools = this.#tools;
    // Shadow may not ask for the list, and calls nothing, so until the host lists it takes the flow's word.
    const ownTool = (name: string) =>
      tools.get(name) ?? (role === "shadow" && !tools.known ? flow.recorded(name) : undefined);
    // A sibling holds each lookup against its own list and its own rules.
    const isOwn = (name: string) => flow.siblingOf(name) === undefined;
    const toolOf = (name: string) =>
      isOwn(name) ? ownTool(name) : role === "shadow" || this.siblings?.reaches(name) ? flow.recorded(name) : undefined;
    const isHeldBack = (name: string) =>
      isOwn(name) && this.restrictions?.holdsBack(toolOf(name) ?? { name }) !== undefined;
    const shared = !this.#conversation.isNamed;
    const speculator = flow.speculator({ toolOf, isResting: this.#isResting, isHeldBack, shared }, lane?.speculator);
    if (lane) return { ...lane, flow };
    const { said, beforeReset, isAnonymous } = this.#conversation;
    for (const utterance of isAnonymous ? [] : said) {
      speculator.hear(utterance.role, utterance.content);
      if (beforeReset.has(utterance)) speculator.gap("reset");
    }
    return { flow, speculator, tickets: new Map([...this.#open].map((call) => [call, speculator.called(call)])) };
  }
}
