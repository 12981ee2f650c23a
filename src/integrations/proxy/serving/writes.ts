import type { Frame } from "../../../mcp/frame.ts";
import { fieldsOf, type Message, type Response, textOf } from "../../../mcp/message.ts";
import { RecentMap } from "../../../util/recent-map.ts";

const MAX_WRITES = 4096;
const BAD_GATEWAY = 502;
const GATEWAY_TIMEOUT = 504;
const FINAL_TASK_STATES = new Set<unknown>(["completed", "failed", "cancelled"]);

export interface Write {
  /** Whoever made it, and so already knows of it. */
  owner: object | undefined;
  /** On a call that was sent while the tool list was not known: whether it now counts as a read. */
  provesRead?: () => boolean;
  /** Set once it has lost its request: that was cancelled or cut off, or it goes on as a task. */
  detached?: { untilMs: number; task?: string; onEnd(): void };
}

/** The writes that a server may be carrying out for one session. */
export class Writes {
  readonly #inFlight = new RecentMap<Write, true>(MAX_WRITES);

  begin(write: Write): Write {
    this.#inFlight.set(write, true);
    return write;
  }

  end(write: Write): void {
    if (this.#inFlight.delete(write)) write.detached?.onEnd();
  }

  /** Keeps a write in flight for a time, since its end may never be seen. Returns what ends it sooner. */
  detach(write: Write, forMs: number, onEnd: () => void, task?: string): () => void {
    write.detached = { untilMs: Date.now() + forMs, task, onEnd };
    return () => this.end(write);
  }

  expire(): void {
    this.#endWhere(({ untilMs }) => untilMs <= Date.now());
  }

  anyBesides(owner: object): boolean {
    return [...this.#inFlight.keys()].some((write) => write.owner !== owner && !write.provesRead?.());
  }

  noteTaskStatus(message: Message): void {
    const fields = message.kind === "response" ? message.result : message.params;
    if (FINAL_TASK_STATES.has(fields?.status)) this.taskEnded(fields?.taskId);
  }

  taskEnded(taskId: unknown): void {
    if (taskId !== undefined) this.#endWhere(({ task }) => task === taskId);
  }

  #endWhere(isOver: (detached: NonNullable<Write["detached"]>) => boolean): void {
    for (const write of this.#inFlight.keys()) if (write.detached && isOver(write.detached)) this.end(write);
  }
}

/** Whether the connection or a gateway gave up on a request, which the server may still be carrying out. */
export function wasCutOff({ context: { status } }: Frame): boolean {
  return status === BAD_GATEWAY || status === GATEWAY_TIMEOUT;
}

/** The id of the unfinished task that a server gave in place of a result, in either revision's shape. */
export function startedTask({ result = {} }: Response): string | undefined {
  const task = result.task === undefined && result.resultType === "task" ? result : fieldsOf(result.task);
  return FINAL_TASK_STATES.has(task.status) ? undefined : textOf(task.taskId);
}
