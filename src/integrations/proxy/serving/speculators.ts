import type { Flow } from "../../../core/flows/format.ts";
import { Speculator } from "../../../core/predict/speculator.ts";
import type { Tool } from "../../../core/sessions/tool.ts";
import type { OpenCall } from "../assist/open-call.ts";
import type { Conversation } from "../conversation.ts";
import type { Resting } from "./resting.ts";
import type { ServingSetup } from "./setup.ts";

/** Gives each conversation of a session a speculator of its own. */
export class Speculators {
  readonly #setup: ServingSetup;
  readonly #resting: Resting;
  readonly #kept = new WeakMap<Conversation, { speculator: Speculator; gaps: number }>();
  #gaps = 0;

  constructor(setup: ServingSetup, resting: Resting) {
    this.#setup = setup;
    this.#resting = resting;
  }

  /** Something passed unread, from whichever conversation. */
  gap(): void {
    this.#gaps++;
  }

  of(open: OpenCall): Speculator {
    const { conversation } = open;
    if (conversation.isCrowd) return this.#create(open);
    let kept = this.#kept.get(conversation);
    if (!kept) {
      const speculator = this.#create(open);
      conversation.onHear = ({ role, content }) => speculator.hear(role, content);
      for (const utterance of conversation.said) conversation.onHear(utterance);
      kept = { speculator, gaps: this.#gaps };
      this.#kept.set(conversation, kept);
    }
    if (kept.gaps !== this.#gaps) kept.speculator.gap();
    kept.gaps = this.#gaps;
    return kept.speculator;
  }

  #create({ tools }: OpenCall): Speculator {
    const { options, flow, decider } = this.#setup;
    return new Speculator(flow.current, {
      // Shadow may not ask for the list, and calls nothing, so until the host lists it takes the flow's word.
      toolOf: (name) =>
        tools.get(name) ?? (options.flowShadow && !tools.known ? asRecorded(flow.current, name) : undefined),
      decider: decider === "habit" ? "habit" : "reach",
      threshold: options.flowThreshold,
      perCall: options.flowPerCall,
      perSession: options.flowPerSession,
      only: options.flowTools,
      excludes: options.flowExclude,
      isResting: (tool) => this.#resting.isResting(tool),
      explore: options.flowExplore ? { epsilon: options.flowExplore, random: Math.random } : undefined,
    });
  }
}

function asRecorded(flow: Flow, name: string): Tool | undefined {
  return Object.hasOwn(flow.tools, name) ? { name, annotations: { readOnlyHint: true } } : undefined;
}
