import type { Call, Mode, ToolResult } from "../../core/sessions/episode.ts";
import type { Utterance } from "../../storage/formats/context-file.ts";

const MAX_UTTERANCES = 64;
/** Of a longer message the start and the end are kept. */
const MAX_UTTERANCE_CHARS = 16_384;
const MAX_CALLS = 24;
/** A larger result is remembered by its start alone. */
const MAX_RESULT_CHARS = 128 * 1024;

export interface AnsweredCall extends Call {
  result: ToolResult;
}

export interface ConversationIdentity {
  /** Its key in the logs. A connection's first conversation has none, unless the host named it. */
  label: string | undefined;
  /** The host's own name for it, if it gave one. */
  name: string | undefined;
  mode: Mode;
  /** Among several hosts, calls that name no conversation may be different people's, so none may see another's. */
  isCrowd?: boolean;
}

/** One conversation on a connection. Other parts keep their own state for it in a `WeakMap`. */
export class Conversation implements ConversationIdentity {
  readonly label: string | undefined;
  readonly name: string | undefined;
  readonly mode: Mode;
  readonly isCrowd: boolean;
  /** What was said: the user's first message and the latest ones. */
  readonly said: Utterance[] = [];
  /** The latest answered calls, delivered lookups included. Only kept when the System-One model is in use. */
  readonly calls: AnsweredCall[] = [];
  /** Told of each message from now on, in full. */
  onHear: ((utterance: Utterance) => void) | undefined;

  constructor({ label, name, mode, isCrowd = false }: ConversationIdentity) {
    this.label = label;
    this.name = name;
    this.mode = mode;
    this.isCrowd = isCrowd;
  }

  noteCall({ tool, args }: Call, result: ToolResult): void {
    if (this.isCrowd) return;
    const { text, failed } = result;
    this.calls.push({
      tool,
      args,
      result: text.length > MAX_RESULT_CHARS ? { text: text.slice(0, MAX_RESULT_CHARS), failed } : result,
    });
    if (this.calls.length > MAX_CALLS) this.calls.shift();
  }

  hear({ role, content }: Utterance): void {
    const half = MAX_UTTERANCE_CHARS / 2;
    const kept = content.length > MAX_UTTERANCE_CHARS ? `${content.slice(0, half)}\n${content.slice(-half)}` : content;
    this.said.push({ role, content: kept });
    if (this.said.length > MAX_UTTERANCES) this.said.splice(this.said[0]?.role === "user" ? 1 : 0, 1);
    this.onHear?.({ role, content });
  }
}
