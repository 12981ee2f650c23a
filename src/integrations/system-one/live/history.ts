import type { Call, ToolResult } from "../../../core/sessions/episode.ts";
import type { Conversation } from "../../../runtime/conversation.ts";
import type { ConversationRef, RunnerEvent, Sink } from "../../../runtime/events.ts";
import { type History, recent } from "../model/state.ts";

const MAX_CALLS = 24;
/** A larger result is remembered by its start alone. */
const MAX_RESULT_CHARS = 128 * 1024;

type AnsweredCall = Call & { result: ToolResult };

/** Remembers each conversation's latest calls, delivered lookups included, for the questions that the model is asked. */
export class Histories implements Sink {
  readonly #calls = new WeakMap<ConversationRef, AnsweredCall[]>();

  emit(event: RunnerEvent): void {
    if (event.type === "result") this.#add(event.of.conversation, event.of.call, event.result);
    if (event.type !== "run") return;
    for (const { offer, result, delivered } of event.lookups) {
      if (delivered && result) this.#add(event.after.conversation, offer, result);
    }
  }

  /** A copy, which stays as it is while the conversation goes on. */
  of(conversation: Conversation, laterCalls: AnsweredCall[] = []): History {
    const said = conversation.said.map(({ role, content }) => ({ role, text: content }));
    return recent({ said, calls: [...(this.#calls.get(conversation) ?? []), ...laterCalls] });
  }

  #add(conversation: ConversationRef, { tool, args }: Call, result: ToolResult): void {
    if (conversation.isAnonymous) return;
    const { text, failed } = result;
    const kept = text.length > MAX_RESULT_CHARS ? { text: text.slice(0, MAX_RESULT_CHARS), failed } : result;
    const calls = [...(this.#calls.get(conversation) ?? []), { tool, args, result: kept }];
    this.#calls.set(conversation, calls.slice(-MAX_CALLS));
  }
}
