import { existsSync, readFileSync, statSync } from "node:fs";
import type { Flow } from "../../core/flows/format.ts";
import type { ActiveFlow, PolicySource } from "../../runtime/active-flow.ts";
import { type Policy, ROLES } from "../../runtime/policy.ts";
import { causeOf, orUndefined, StrettoError } from "../../util/errors.ts";
import { FORMAT_VERSIONS } from "../../util/format-versions.ts";

/** What `wrap` writes for a server that only records. */
const EMPTY_POLICY = `{"stretto_policy":${FORMAT_VERSIONS.stretto_policy}}`;

export type Prepare = (flow: Flow, policy: Policy) => Promise<unknown>;

/** The proxy that follows a policy. */
export interface Follower {
  warn(text: string): void;
  prepare: Prepare;
  server?: string;
}

/** Follows a policy and the flows that it names. Each file is looked at on `refresh`, and read again if it has changed. */
export class PolicyWatcher implements PolicySource {
  current: Policy<ActiveFlow> = {};
  loading: Promise<void> | undefined;
  readonly #source: string | Policy;
  readonly #warn: (text: string) => void;
  readonly #prepare: Prepare;
  readonly #server: string | undefined;
  /** By path: each file as it was just before it was read. */
  #stamps = new Map<string, string>();
  #flows = new Map<string, Flow>();

  /**
   * `source` is a policy file, or the policy that a command line gives. That one approves the tools of its flow as it
   * is now, and is refused if the flow cannot be read. A policy file never is: the server must start whatever it holds.
   * `prepare` loads what else lookups need, and is awaited before each flow comes into use. `server` says which
   * part of a flow across servers is ours.
   */
  static async open(
    source: string | Policy,
    warn: (text: string) => void,
    prepare: Prepare,
    server?: string,
  ): Promise<PolicyWatcher> {
    const watcher = new PolicyWatcher(source, warn, prepare, server);
    const path = typeof source === "string" ? undefined : (source.serve ?? source.shadow);
    if (path !== undefined) {
      watcher.#stamps.set(path, stampOf(path));
      const flow = await watcher.#readFlow(path);
      watcher.#flows.set(path, flow);
      Object.assign(source, (await import("../../core/flows/across.ts")).approvalsFor(server, flow));
    }
    await watcher.#load();
    return watcher;
  }

  /** Starts to follow a policy file, without waiting for it to be read. */
  static following(path: string, warn: (text: string) => void): PolicyWatcher {
    const watcher = new PolicyWatcher(path, warn, async () => {});
    watcher.#stamps.set(path, "unread");
    watcher.refresh();
    return watcher;
  }

  private constructor(source: string | Policy, warn: (text: string) => void, prepare: Prepare, server?: string) {
    this.#server = server;
    this.#prepare = prepare;
    this.#source = source;
    this.#warn = warn;
  }

  refresh(): void {
    if (this.loading || !this.#hasChanged()) return;
    this.loading = this.#load().finally(() => {
      this.loading = undefined;
    });
  }

  #hasChanged(): boolean {
    for (const [path, stamp] of this.#stamps) if (stampOf(path) !== stamp) return true;
    return false;
  }

  async #load(): Promise<void> {
    const source = this.#source;
    const [stamps, flows] = [new Map<string, string>(), new Map<string, Flow>()];
    let next: Policy<ActiveFlow> = {};
    try {
      if (typeof source === "string") stamps.set(source, stampOf(source));
      const policy = typeof source === "string" ? await readPolicy(source) : source;
      next = { ...policy, serve: undefined, shadow: undefined };
      for (const role of ROLES) {
        const path = policy[role];
        if (path === undefined) continue;
        const stamp = stampOf(path);
        stamps.set(path, stamp);
        const flow = await this.#flowAt(path, stamp);
        if (!flow) continue;
        flows.set(path, flow);
        const remedy = typeof source === "string" ? "Run `stretto wrap NAME --flow`" : "Restart the proxy";
        const follower = { warn: this.#warn, prepare: this.#prepare, server: this.#server };
        next[role] = await activate(flow, path, policy, remedy, follower);
      }
    } catch (error) {
      this.#warn(`nothing is looked up: ${causeOf(error)}`);
    }
    [this.current, this.#stamps, this.#flows] = [next, stamps, flows];
  }

  /** A flow that is replaced by one that cannot be read stays in use. */
  async #flowAt(path: string, stamp: string): Promise<Flow | undefined> {
    const known = this.#flows.get(path);
    if (this.#stamps.get(path) === stamp) return known;
    try {
      const flow = await this.#readFlow(path);
      if (known) this.#warn(`now serving the new ${path}`);
      return flow;
    } catch (error) {
      this.#warn(`${known ? "keeping the old flow" : "going on without the flow"}: ${causeOf(error)}`);
      return known;
    }
  }

  async #readFlow(path: string): Promise<Flow> {
    return ownFlow(await (await import("./flow-file.ts")).readFlowFile(path), path, this.#server);
  }
}

export function ownFlow(flow: Flow, name: string, server: string | undefined): Flow {
  if (!flow.servers || flow.servers.includes(server ?? "")) return flow;
  const problem = `cannot use the flow ${name}: it spans ${flow.servers.join(", ")}, and this proxy is none of them`;
  throw new StrettoError(problem, "Say which it is with --server-name.");
}

/** Puts a flow under a policy, and says what of it will have no effect. `remedy` is how more of it is approved. */
export async function activate(
  flow: Flow,
  name: string,
  policy: Policy,
  remedy: string,
  { warn, prepare, server }: Follower,
) {
  await prepare(flow, policy);
  const active = new (await import("../../runtime/active-flow.ts")).ActiveFlow(flow, policy, server);
  for (const notice of active.notices(name)) warn(notice);
  const { unapproved } = active;
  if (unapproved.length > 0)
    warn(`${name} adds ${unapproved.join(", ")}. ${remedy} to approve that; the rest is in use.`);
  return active;
}

/** The parser and the schema take as long to load as the rest of the proxy, so they wait for a policy that says something. */
async function readPolicy(path: string): Promise<Policy> {
  const isEmpty =
    !existsSync(path) ||
    orUndefined(() => isShort(path) && readFileSync(path, "utf8").replace(/\s/g, "") === EMPTY_POLICY);
  return isEmpty ? {} : (await import("./policy-file.ts")).readPolicyFile(path);
}

function isShort(path: string): boolean {
  const stats = statSync(path);
  return stats.isFile() && stats.size <= 2 * EMPTY_POLICY.length;
}

function stampOf(path: string): string {
  const stats = orUndefined(() => statSync(path, { throwIfNoEntry: false }) ?? null);
  if (stats === undefined) return "unreadable";
  return stats ? `${stats.ino} ${stats.size} ${stats.mtimeMs} ${stats.ctimeMs}` : "missing";
}
