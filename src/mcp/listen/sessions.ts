import { randomUUID } from "node:crypto";
import { within } from "../../util/wait.ts";
import type { Side } from "../side.ts";
import type { HttpHost } from "./host.ts";
import { busy, Rejection } from "./rejection.ts";
import { StatefulHost } from "./stateful-host.ts";
import { StatelessHost } from "./stateless-host.ts";

const MAX_SESSIONS = 256;
/** How long the calls under way may still take at shutdown. */
const LAST_ANSWERS_MS = 2000;

interface RunningSession {
  done: Promise<unknown>;
  relay: { stop(): void };
}

/** Gives a host its own server and log. `ordinal` counts the sessions of this process from 1. `id` is the one the host is given. */
export type SessionStarter = (host: Side, ordinal: number, id?: string) => RunningSession;

type Credential = string | undefined;

const keyOf = (id: string | undefined, credential: Credential) => JSON.stringify([id, credential]);

/** The sessions that are open under `--listen`. */
export class SessionTable {
  readonly #start: SessionStarter;
  readonly #idleMs: number;
  /** By session id and credential, so that a session answers only to the credential that opened it. */
  readonly #hosts = new Map<string, HttpHost>();
  /** Also holds the sessions that take no more requests, until their server and log have closed. */
  readonly #running = new Map<HttpHost, RunningSession>();
  #started = 0;
  #stopping = false;

  constructor(start: SessionStarter, idleMs: number) {
    this.#start = start;
    this.#idleMs = idleMs;
  }

  openStateful(credential: Credential): HttpHost {
    return this.#open(randomUUID(), credential);
  }

  stateful(id: string, credential: Credential): StatefulHost {
    const host = this.#hosts.get(keyOf(id, credential));
    if (host instanceof StatefulHost) return host;
    throw new Rejection(404, "No such session: it has ended, or never began. Send initialize to open a new one.");
  }

  stateless(credential: Credential): HttpHost {
    return this.#hosts.get(keyOf(undefined, credential)) ?? this.#open(undefined, credential);
  }

  /** Resolves when the session's server has gone and its log is written. */
  async end(host: HttpHost): Promise<void> {
    const session = this.#running.get(host);
    session?.relay.stop();
    await host.close();
    await session?.done;
  }

  async endAll(): Promise<void> {
    this.#stopping = true;
    await within(LAST_ANSWERS_MS, Promise.all([...this.#running.keys()].map((host) => host.answered())));
    await Promise.all([...this.#running.keys()].map((host) => this.end(host)));
  }

  #open(id: string | undefined, credential: Credential): HttpHost {
    if (this.#stopping) throw busy("The proxy is shutting down.");
    if (this.#hosts.size >= MAX_SESSIONS) {
      throw busy(`The limit of ${MAX_SESSIONS} open sessions is reached. End one with DELETE, or try again later.`);
    }
    const key = keyOf(id, credential);
    const options = {
      idleMs: this.#idleMs,
      onAbandoned: () => void this.end(host),
      onClosed: () => this.#hosts.delete(key),
    };
    const host: HttpHost = id ? new StatefulHost(id, options) : new StatelessHost(options);
    const session = this.#start(host, ++this.#started, id);
    this.#hosts.set(key, host);
    this.#running.set(host, session);
    void session.done.then(() => this.#running.delete(host));
    return host;
  }
}
