import { statSync } from "node:fs";
import { toolsLookedUp } from "../../../core/flows/bindings.ts";
import type { Flow } from "../../../core/flows/format.ts";
import { readFlowFile } from "../../../storage/formats/flow-file.ts";
import { causeOf, StrettoError } from "../../../util/errors.ts";
import { warn } from "../stderr.ts";

/** The flow in force, which follows its file as long as that asks for nothing that the first one did not. */
export class ServedFlow {
  readonly #first: Flow;
  readonly #path: string | undefined;
  #current: Flow;
  #stamp: string | undefined;
  #loading: Promise<void> | undefined;

  static async open(path: string): Promise<ServedFlow> {
    const stamp = stampOf(path);
    const served = new ServedFlow(await readFlowFile(path), path);
    served.#stamp = stamp;
    return served;
  }

  /** Without a path the flow never changes. */
  constructor(flow: Flow, path?: string) {
    this.#first = this.#current = flow;
    this.#path = path;
  }

  get current(): Flow {
    return this.#current;
  }

  /** Looks at the file. If it has changed, resolves once the new flow has been taken or refused. */
  refresh(): Promise<void> | undefined {
    if (this.#path === undefined || this.#loading) return this.#loading;
    const stamp = stampOf(this.#path);
    if (stamp === this.#stamp) return undefined;
    this.#stamp = stamp;
    this.#loading = this.#load(this.#path).finally(() => {
      this.#loading = undefined;
    });
    return this.#loading;
  }

  async #load(path: string): Promise<void> {
    try {
      const flow = await readFlowFile(path);
      const additions = additionsOf(flow, this.#first);
      if (additions.length > 0) {
        throw new StrettoError(`the new ${path} adds ${additions.join(", ")}`, "Restart the proxy to serve it.");
      }
      this.#current = flow;
      warn(`now serving the new ${path}`);
    } catch (error) {
      warn(`keeping the old flow: ${causeOf(error)}`);
    }
  }
}

function additionsOf(flow: Flow, first: Flow): string[] {
  const announced = new Set(toolsLookedUp(first));
  const isVouched = (of: Flow, tool: string) => of.tools[tool]?.read_by === "user";
  const tools = toolsLookedUp(flow).flatMap((tool) => {
    if (!announced.has(tool)) return `the tool ${tool}`;
    return isVouched(flow, tool) && !isVouched(first, tool) ? `the user's word that ${tool} only reads` : [];
  });
  return flow.arbiter && !first.arbiter ? [...tools, "an arbiter"] : tools;
}

function stampOf(path: string): string {
  try {
    const { ino, size, mtimeMs, ctimeMs } = statSync(path);
    return `${ino} ${size} ${mtimeMs} ${ctimeMs}`;
  } catch {
    return "unreadable";
  }
}
