import { dirname } from "node:path";
import { isJsonObject } from "../../core/json/json.ts";
import { type Request, textOf } from "../../mcp/message.ts";
import { warnOnce } from "../../mcp/stderr.ts";
import type { ContextLine } from "../../runtime/conversation.ts";
import { ContextFile, SESSION_PLACEHOLDER, sinceStart } from "../../storage/formats/context-file.ts";
import { conversationKey } from "../../storage/formats/hook-files.ts";
import { HookJoin } from "../../storage/formats/hook-join.ts";
import { RecentMap } from "../../util/recent-map.ts";

const MAX_FOLLOWED_FILES = 4096;
/** What a hook's key looks like, and with it any other name that is safe in a path as it stands. */
const PLAIN_NAME = /^\w[\w.-]{0,199}$/;

/** Finds the context file of each conversation on one connection. */
export class ContextFiles {
  readonly #template: string;
  readonly #startedUnixMs: number;
  readonly #hostSession: string | undefined;
  readonly #hooks: HookJoin | undefined;
  readonly #files = new RecentMap<string, ContextFile>(MAX_FOLLOWED_FILES);

  /** `hostSession` fills the template for a conversation that has no name of its own. */
  constructor(template: string, startedUnixMs: number, hostSession: string | undefined) {
    this.#template = template;
    this.#startedUnixMs = startedUnixMs;
    this.#hostSession = hostSession;
    this.#hooks = template.includes(SESSION_PLACEHOLDER) ? new HookJoin(dirname(template), warnOnce) : undefined;
  }

  /**
   * The conversation in which a hook saw this call being made. Each call can be asked about once.
   * With `mayFollowOn`, a call that no hook saw may be taken to go on from the last one that a hook did see.
   */
  hookedName({ params }: Request, mayFollowOn: boolean): string | undefined {
    const args = isJsonObject(params.arguments) ? params.arguments : {};
    return this.#hooks?.conversationOf({ tool: textOf(params.name) ?? "", args }, params._meta, mayFollowOn);
  }

  agentOf(hookedName: string): string | undefined {
    return this.#hooks?.agentOf(hookedName);
  }

  readNew(name = this.#hostSession): ContextLine[] {
    if (this.#hooks && name === undefined) return [];
    const safeName = name === undefined || PLAIN_NAME.test(name) ? name : conversationKey(name);
    const path = this.#template.replaceAll(SESSION_PLACEHOLDER, safeName ?? "");
    const followed = this.#files.get(path);
    if (followed) return followed.readNew();
    const file = new ContextFile(path, warnOnce);
    this.#files.set(path, file);
    return sinceStart(file.readNew(), this.#startedUnixMs);
  }
}
