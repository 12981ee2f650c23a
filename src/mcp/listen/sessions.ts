import { randomUUID } from "node:crypto";
import { within } from "../../util/wait.ts";
import type { Side } from "../side.ts";
import type { HostOptions, HttpHost } from "./host.ts";
import { busy, Rejection } from "./rejection.ts";
import { StatefulHost } from "./stateful-host.ts";
import { StatelessHost } from "./stateless-host.ts";

const MAX_SESSIONS = 256;
/** How long the calls under way may still take at shutdown. */
const LAST_ANSWERS_MS = 2000;

interface RunningSession {
  done: Promise<unknown>;
  stop(): void;
}

/** Gives a host its own server and log. `ordinal` counts the sessions of this process from 1. `id` is the one the host is given. */
export type SessionStarter = (host: Side, ordinal: number, id?: string) => RunningSession;

type Credential = string | undefined;

/** The sessions that are open under `--listen`. */
export class SessionTable {
  readonly #start: SessionStarter;
  readonly #idleMs: number;
  readonly #stateful = new Map<string, { host: StatefulHost; credential: Credential }>();
  readonly #stateless = new Map<Credential, StatelessHost>();
  /** Also holds the sessions that take no more requests, until their server and log have closed. */
  readonly #running = new Map<HttpHost, RunningSession>();
  #started = 0;
  #stopping = false;

  constructor(start: SessionStarter, idleMs: number) {
    this.#start = start;
    this.#idleMs = idleMs;
  }

  openStateful(credential: Credential): StatefulHost {
    const id = randomUUID();
    const host = this.#open(
      (options) => new StatefulHost(id, options),
      () => this.#stateful.delete(id),
      id,
    );
    this.#stateful.set(id, { host, credential });
    return host;
  }

  /** A session answers only to the credential that opened it. */
  stateful(id: string, credential: Credential): StatefulHost {
    const entry = this.#stateful.get(id);
    if (entry && entry.credential === credential) return entry.host;
    throw new Rejection(404, "No such session: it has ended, or never began. Send initialize to open a new one.");
  }

  stateless(credential: Credential): StatelessHost {
    const host =
      this.#stateless.get(credential) ??
      this.#open(
        (options) => new StatelessHost(options),
        () => this.#stateless.delete(credential),
      );
    this.#stateless.set(credential, host);
    return host;
  }

  /** Resolves when the session's server has gone and its log is written. */
  async end(host: HttpHost): Promise<void> {
    const session = this.#running.get(host);
    session?.stop();
    await host.close();
    await session?.done;
  }

  async endAll(): Promise<void> {
    this.#stopping = true;
    await within(LAST_ANSWERS_MS, Promise.all([...this.#running.keys()].map((host) => host.answered())));
    await Promise.all([...this.#running.keys()].map((host) => this.end(host)));
  }

  #open<Host extends HttpHost>(make: (options: HostOptions) => Host, onClosed: () => void, id?: string): Host {
    if (this.#stopping) throw busy("The proxy is shutting down.");
    if (this.#stateful.size + this.#stateless.size >= MAX_SESSIONS) {
      throw busy(`The limit of ${MAX_SESSIONS} open sessions is reached. End one with DELETE, or try again later.`);
    }
    const host: Host = make({ idleMs: this.#idleMs, onAbandoned: () => void this.end(host), onClosed });
    const session = this.#start(host, ++this.#started, id);
    this.#running.set(host, session);
    void session.done.then(() => this.#running.delete(host));
    return host;
  }
}
