import { join } from "node:path";
import { parseJson } from "../../../core/json/json.ts";
import { objectAt } from "../../../core/json/members.ts";
import type { Call } from "../../../core/sessions/episode.ts";
import { readVoucher } from "../../../core/sessions/tool.ts";
import type { Frame } from "../../../mcp/frame.ts";
import { type Message, type Request, textOf } from "../../../mcp/message.ts";
import { guarded, warnOnce } from "../../../mcp/stderr.ts";
import { AppendLog } from "../../../storage/files/append-log.ts";
import { dataLayout } from "../../../storage/files/home.ts";
import { SIDE_LOG_ENDINGS } from "../../../storage/files/side-logs.ts";
import { causeOf } from "../../../util/errors.ts";
import { within } from "../../../util/wait.ts";
import type { Options } from "../../proxy/options.ts";
import type { SessionView } from "../../proxy/plug-in.ts";
import { type Confirmation, confirmLine } from "../confirm/confirm-log.ts";
import { checkProposal } from "../confirm/proposal.ts";
import { chanceConfirmed, confirmationQuery, DEFAULT_CONFIRM_THRESHOLD } from "../confirm/question.ts";
import { assents } from "../confirm/word-list.ts";
import type { Oracle } from "../model/oracle.ts";
import { exchangeOf, type History } from "../model/state.ts";
import type { Histories } from "./history.ts";

/** Under the 5 s that the least patient hosts give a whole call. */
const ANSWER_WAIT_MS = 4000;
/** How long answers that are on their way may hold up the end of a session. */
const LAST_ANSWERS_MS = 1000;
const NO_CONVERSATION = "the proxy has not heard the user say anything";

/** A call of the host's, with its conversation as it stood when the call came. */
export interface IncomingWrite {
  frame: Frame;
  message: Message;
  /** A call without an id gets `null`: some servers would run it, so it is judged like any other. */
  request: Request;
  tool: string;
  conversation: string | undefined;
  history: History;
}

export interface WriteVerdict {
  /** What to tell the agent, if `enforce` must not let the write through. */
  refusal: string | undefined;
  /** Writes the line of the confirmation log. */
  record(outcome: Confirmation["outcome"]): void;
}

export interface JudgeSetup {
  options: Options;
  oracle: Oracle;
  histories: Histories;
  /** Whether the user vouches that an unmarked tool only reads. */
  vouchedFor(tool: string): boolean;
}

/** Judges one session's writes and keeps its confirmation log. What then happens to a write is up to the gate. */
export class Judge {
  readonly #setup: JudgeSetup;
  readonly #session: SessionView;
  readonly #log: AppendLog;
  readonly #pending = new Map<Promise<void>, AbortController>();
  #closing: Promise<void> | undefined;

  constructor(setup: JudgeSetup, session: SessionView) {
    this.#setup = setup;
    this.#session = session;
    const { confirmLog, record = dataLayout().logsRoot } = setup.options;
    this.#log = new AppendLog(confirmLog ?? join(record, session.id + SIDE_LOG_ENDINGS.confirm), warnOnce);
  }

  get failsClosed(): boolean {
    return this.#setup.options.confirmFail === "closed";
  }

  /** The calls in a frame that are judged, or that may change something. */
  writesIn(frame: Frame): IncomingWrite[] {
    if (frame.context.own) return [];
    return frame.messages.flatMap((message) => {
      if (message.kind === "response" || message.method !== "tools/call") return [];
      const tool = textOf(message.params.name) ?? "";
      if (!this.#isJudged(frame, tool) && this.#isRead(frame, tool)) return [];
      const request: Request = message.kind === "request" ? message : { ...message, kind: "request", id: "null" };
      const conversation = this.#session.conversationOf(frame, request);
      const history = this.#setup.histories.of(conversation);
      return [{ frame, message, request, tool, conversation: conversation.label, history }];
    });
  }

  /** False for a call that is sure not to be judged. */
  mayJudge({ tool }: IncomingWrite): boolean {
    return this.#setup.options.confirmTools?.includes(tool) !== false;
  }

  /**
   * Calls `then` within a bounded time, and at once if `stop` aborts. There is no verdict on a call that turns out
   * not to be judged.
   */
  judge(write: IncomingWrite, then: (verdict: WriteVerdict | undefined) => void, stop = new AbortController()): void {
    const pending = this.#verdictOn(write, stop)
      .catch((error) => this.#failedVerdict(write, error))
      .then((verdict) => guarded("judging a write", () => then(verdict)))
      .then(() => void this.#pending.delete(pending));
    this.#pending.set(pending, stop);
  }

  close(): Promise<void> {
    this.#closing ??= (async () => {
      await within(LAST_ANSWERS_MS, Promise.all(this.#pending.keys()));
      for (const stop of this.#pending.values()) stop.abort();
      await within(LAST_ANSWERS_MS, Promise.all(this.#pending.keys()));
      await this.#log.close();
    })();
    return this.#closing;
  }

  async #verdictOn(write: IncomingWrite, stop: AbortController): Promise<WriteVerdict | undefined> {
    const { options, oracle } = this.#setup;
    const { frame, request, tool, history } = write;
    const atUnixMs = Date.now();
    await (options.confirmTools ? undefined : this.#session.toolsKnown(frame, request));
    if (!this.#isJudged(frame, tool)) return undefined;

    const call: Call = {
      tool,
      args: objectAt(parseJson(frame.textAt(write.message, ["params", "arguments"]) ?? "{}")) ?? {},
    };
    const exchange = exchangeOf(history);
    const asked = exchange && oracle.prepare(confirmationQuery(exchange, call));
    const timer = setTimeout(() => stop.abort(), ANSWER_WAIT_MS);
    const reply = asked && (await oracle.ask(asked, stop.signal));
    clearTimeout(timer);
    const ms = Date.now() - atUnixMs;

    const probability = (reply?.response && chanceConfirmed(reply.response.answers)) ?? null;
    const threshold = options.confirmThreshold ?? DEFAULT_CONFIRM_THRESHOLD;
    const unanswered = reply ? reply.failure?.cause : NO_CONVERSATION;
    const refusal = probability !== null && probability < threshold ? notAgreed(tool) : undefined;
    return {
      refusal: unanswered ? this.#refusalWithout(tool, unanswered) : refusal,
      record: (outcome) => {
        if (unanswered && outcome !== "cancelled") {
          warnOnce(`the confirmation judge has no answer: ${unanswered}. Such writes are ${outcome}.`);
        }
        const line = confirmLine({
          session: this.#session.id,
          conversation: write.conversation,
          at_unix_ms: atUnixMs,
          id: parseJson(request.id),
          mode: options.confirmJudge ?? "log",
          tool,
          arguments: call.args,
          word_list: exchange ? (assents(exchange.user) ? "assent" : "no-assent") : null,
          flagged: exchange ? checkProposal(call, exchange, history.calls) : [],
          probability,
          threshold,
          outcome,
          unanswered: unanswered && outcome === "cancelled" ? "the call was cancelled" : unanswered,
          model: reply?.response?.model,
          cache_key: asked?.key,
          cached: reply?.cached,
          ms,
        });
        this.#log.append(`${line}\n`);
      },
    };
  }

  /** Arguments can nest too deep to be read. That is one more way to have no answer. */
  #failedVerdict({ tool }: IncomingWrite, error: unknown): WriteVerdict {
    return {
      refusal: this.#refusalWithout(tool, "the call cannot be read"),
      record: (outcome) => warnOnce(`cannot judge a call to ${tool}: ${causeOf(error)}. It was ${outcome}.`),
    };
  }

  #refusalWithout(tool: string, cause: string): string | undefined {
    if (!this.failsClosed) return undefined;
    return `Nothing was changed. This call to ${tool} was not made, because the user's agreement could not be checked: ${cause}. Describe the change to the user, and ask them to confirm it or to make it themselves.`;
  }

  #isJudged(frame: Frame, tool: string): boolean {
    return this.#setup.options.confirmTools?.includes(tool) ?? !this.#isRead(frame, tool);
  }

  #isRead(frame: Frame, tool: string): boolean {
    return readVoucher(this.#session.toolOf(frame, tool), this.#setup.vouchedFor(tool)) !== undefined;
  }
}

function notAgreed(tool: string): string {
  return `Nothing was changed. This call to ${tool} was not made, because the user has not clearly agreed to it. Describe the exact change to the user, ask them to confirm it, and call again once they have.`;
}
