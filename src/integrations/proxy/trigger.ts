import type { JsonObject } from "../../core/json/json.ts";
import { type Frame, type Origin, originOf } from "../../mcp/frame.ts";
import type { Request, RequestId } from "../../mcp/message.ts";
import {
  CLIENT_CAPABILITIES_KEY,
  CLIENT_INFO_KEY,
  PROTOCOL_VERSION_KEY,
  statelessRevision,
} from "../../mcp/revision.ts";
import { exactParam } from "./answers.ts";

const PROTOCOL_KEYS = /^(?:[\w.-]+\.)?(?:modelcontextprotocol|mcp)(?:\.[\w-]+)?\//;
/** These name one call of the host's, so they would be wrong on ours. */
const KEYS_OF_ONE_CALL = new Set(["progressToken", "claudecode/toolUseId", "callId"]);

/** The host's request on whose account we make our own. */
export interface Trigger {
  id: RequestId;
  origin: Origin;
  /** The `_meta` of our requests. */
  meta: JsonObject;
}

export const isStateless = ({ meta }: Trigger): boolean => statelessRevision({ _meta: meta }) !== undefined;

/** Whether it is one of the keys that a stateless server needs on each request. */
export const isStatelessKey = (key: string): boolean => key === PROTOCOL_VERSION_KEY || key === CLIENT_INFO_KEY;

export const withKeys = (meta: JsonObject, keeps: (key: string) => boolean): JsonObject =>
  Object.fromEntries(Object.entries(meta).filter(([key]) => keeps(key)));

/**
 * Our requests take over the vendor and trace keys, by which a server may scope its state. A stateless one also names
 * the revision, and declares no capabilities, so that the server can ask nothing of the user and start no task.
 */
export function triggerOf(frame: Frame, request: Request): Trigger {
  const given = request.params._meta === undefined ? {} : exactParam(frame, request, "_meta");
  const meta = withKeys(given, (key) => isStatelessKey(key) || !(PROTOCOL_KEYS.test(key) || KEYS_OF_ONE_CALL.has(key)));
  if (statelessRevision(request.params)) meta[CLIENT_CAPABILITIES_KEY] = {};
  return { id: request.id, origin: originOf(frame), meta };
}
