import { spawnSync } from "node:child_process";
import { readdirSync, readFileSync } from "node:fs";

const MAX_PROCESSES = 4096;

/** A process that leads its own group, with everything that it started. */
export class ProcessTree {
  readonly #root: number;
  readonly #descendants = new Set<number>();

  constructor(root: number) {
    this.#root = root;
  }

  /** Notes the descendants while their parents live, so that one which left the group is still found. Linux only. */
  survey(): void {
    for (const pid of childrenOf(this.#root)) this.#descendants.add(pid);
    for (const parent of this.#descendants) {
      if (this.#descendants.size >= MAX_PROCESSES) return;
      for (const pid of childrenOf(parent)) this.#descendants.add(pid);
    }
  }

  /** Returns whether any process was left to receive it. Signal 0 only asks. */
  signal(signal: NodeJS.Signals | 0): boolean {
    if (process.platform === "win32") return signal === 0 ? send(this.#root, 0) : killOnWindows(this.#root);
    const inGroup = send(-this.#root, signal);
    for (const pid of this.#descendants) if (!send(pid, signal)) this.#descendants.delete(pid);
    return inGroup || this.#descendants.size > 0;
  }
}

function send(pid: number, signal: NodeJS.Signals | 0): boolean {
  try {
    return process.kill(pid, signal);
  } catch {
    return false;
  }
}

function killOnWindows(pid: number): boolean {
  return send(pid, 0) && spawnSync("taskkill", ["/pid", String(pid), "/t", "/f"], { windowsHide: true }).status === 0;
}

function childrenOf(pid: number): number[] {
  try {
    return readdirSync(`/proc/${pid}/task`).flatMap((task) =>
      readFileSync(`/proc/${pid}/task/${task}/children`, "utf8").split(" ").filter(Boolean).map(Number),
    );
  } catch {
    return [];
  }
}
