import { type Fields, fieldsOf, textOf } from "./message.ts";

export const FIRST_STATELESS_REVISION = "2026-07-28";
export const PROTOCOL_VERSION_KEY = "io.modelcontextprotocol/protocolVersion";
export const CLIENT_CAPABILITIES_KEY = "io.modelcontextprotocol/clientCapabilities";
export const CLIENT_INFO_KEY = "io.modelcontextprotocol/clientInfo";
export const DISCOVER = "server/discover";
export const LISTEN = "subscriptions/listen";

/** The revision that a request names in its `_meta`. Only the stateless ones, from 2026-07-28 on, do. */
export function statelessRevision(params: Fields): string | undefined {
  return textOf(fieldsOf(params._meta)[PROTOCOL_VERSION_KEY]);
}
