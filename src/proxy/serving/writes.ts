import { RecentMap } from "../../base/recent-map.ts";
import { fieldsOf, type Message, type Response, textOf } from "../../mcp/message.ts";

const MAX_WRITES = 4096;
const FINAL_TASK_STATES = new Set<unknown>(["completed", "failed", "cancelled"]);

export interface Write {
  /** Whoever made it, and so already knows of it. */
  owner: object | undefined;
  /** Set once it has lost its request: the host cancelled it, or it goes on as a task. */
  detached?: { untilMs: number; task?: string; onEnd(): void };
}

/** The writes that a server may be carrying out for one session. */
export class Writes {
  readonly #inFlight = new RecentMap<Write, true>(MAX_WRITES);

  begin(owner: object | undefined): Write {
    const write = { owner };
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
    return [...this.#inFlight.keys()].some((write) => write.owner !== owner);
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

/** The id of the unfinished task that a server gave in place of a result, in either revision's shape. */
export function startedTask({ result = {} }: Response): string | undefined {
  const task = result.task === undefined && result.resultType === "task" ? result : fieldsOf(result.task);
  return FINAL_TASK_STATES.has(task.status) ? undefined : textOf(task.taskId);
}
