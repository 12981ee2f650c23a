import { listAt, numberAt } from "../../core/json/members.ts";
import { toolOf } from "../../core/sessions/mcp.ts";
import { addTool, type Tool } from "../../core/sessions/tool.ts";
import { type Request, textOf } from "../../mcp/message.ts";
import { statelessRevision } from "../../mcp/revision.ts";
import { warnOnce } from "../../mcp/stderr.ts";
import { MAX_TOOLS, ToolPages } from "../../mcp/tool-pages.ts";
import { Signal } from "../../util/wait.ts";
import { type Answer, exactValueAt } from "./answers.ts";
import type { OwnRequests } from "./own-requests.ts";
import { isStateless, type Trigger } from "./trigger.ts";

const PAGE_WAIT_MS = 10_000;
const RETRY_MS = 30_000;
/** A stateless server may change its list without notice. Most allow no caching, which would cost a list a call. */
const LEAST_LIFETIME_MS = 60_000;

/** One pass through the pages of `tools/list`. */
interface ListPass {
  tools: Map<string, Tool>;
  pages: ToolPages;
  /** How many changes the server had announced when it began. */
  changes: number;
}

/** The tools that the server lists for one credential: from the host's own listing where it passes, else by asking. */
export class LiveTools {
  readonly #requests: OwnRequests;
  #tools = new Map<string, Tool>();
  #freshUntilMs = 0;
  #retryAtMs = 0;
  #changes = 0;
  #hostListing: ListPass | undefined;
  #fetching: Signal | undefined;

  constructor(requests: OwnRequests) {
    this.#requests = requests;
  }

  /** Whether the whole list is in hand and current. */
  get known(): boolean {
    return Date.now() < this.#freshUntilMs;
  }

  get(name: string): Tool | undefined {
    return this.#tools.get(name);
  }

  changed(): void {
    this.#changes++;
    this.#tools = new Map();
    this.#freshUntilMs = this.#retryAtMs = 0;
  }

  /** The host asks for a page. Give the answer to the function that this returns. */
  hostAsks(request: Request): (answer: Answer) => void {
    const cursor = textOf(request.params.cursor);
    if (cursor === undefined) this.#hostListing = this.#newListing();
    // A page out of turn still tells about its own tools, but can never complete the list.
    const inTurn = cursor === this.#hostListing?.pages.cursor ? this.#hostListing : undefined;
    const listing = inTurn ?? this.#newListing();
    return (answer) => {
      if (this.#addPage(listing, answer) && inTurn)
        this.#completeIfLast(listing, statelessRevision(request.params) !== undefined, answer);
    };
  }

  /** Undefined if the list is known or cannot be had just now; else resolves when the attempt to fetch it is over. */
  fetch(trigger: Trigger): Promise<void> | undefined {
    if (this.known || Date.now() < this.#retryAtMs) return undefined;
    if (!this.#fetching) {
      this.#fetching = new Signal();
      this.#fetchPage(trigger, this.#newListing());
    }
    return this.#fetching.promise;
  }

  #fetchPage(trigger: Trigger, listing: ListPass): void {
    const { cursor } = listing.pages;
    const id = this.#requests.send(trigger, {
      method: "tools/list",
      params: cursor === undefined ? {} : { cursor },
      onAnswer: (answer) => {
        clearTimeout(timer);
        if (listing.changes !== this.#changes) this.#endFetch();
        else if (!answer || !this.#addPage(listing, answer))
          this.#endFetch(textOf(answer?.response.error?.message) ?? "its answer holds no list");
        else if (this.#completeIfLast(listing, isStateless(trigger), answer)) this.#endFetch();
        else this.#fetchPage(trigger, listing);
      },
    });
    const timer = setTimeout(() => {
      this.#requests.cancel(id, "it took too long");
      this.#endFetch(`no answer in ${PAGE_WAIT_MS / 1000} s`);
    }, PAGE_WAIT_MS).unref();
  }

  #endFetch(failure?: string): void {
    if (failure !== undefined && !this.known) {
      warnOnce(`cannot get the server's tool list: ${failure}. No tool counts as a read until it can.`);
      this.#tools = new Map();
      this.#retryAtMs = Date.now() + RETRY_MS;
    }
    this.#fetching?.fire();
    this.#fetching = undefined;
  }

  #newListing(): ListPass {
    return { tools: new Map(), pages: new ToolPages(), changes: this.#changes };
  }

  /** Returns false if the answer is no page of the current list. */
  #addPage(listing: ListPass, { frame, response }: Answer): boolean {
    const entries = listAt(exactValueAt(frame, response, ["result"]), "tools");
    if (!entries || listing.changes !== this.#changes) return false;
    for (const tool of entries.flatMap((entry) => toolOf(entry) ?? [])) {
      const hasRoom = listing.tools.size < MAX_TOOLS || listing.tools.has(tool.name);
      if (!hasRoom || !addTool(listing.tools, tool)) continue;
      if (this.#tools.size < MAX_TOOLS || this.#tools.has(tool.name)) this.#tools.set(tool.name, tool);
    }
    listing.pages.turn(response.result);
    return true;
  }

  #completeIfLast(listing: ListPass, expires: boolean, { frame, response }: Answer): boolean {
    if (listing.pages.cursor !== undefined) return false;
    const lifetimeMs = Math.max(LEAST_LIFETIME_MS, numberAt(exactValueAt(frame, response, ["result", "ttlMs"])) ?? 0);
    this.#tools = listing.tools;
    this.#freshUntilMs = expires ? Date.now() + lifetimeMs : Number.POSITIVE_INFINITY;
    return true;
  }
}
