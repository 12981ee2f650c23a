import { claudeCode } from "./claude-code.ts";
import { claudeDesktop } from "./claude-desktop.ts";
import { codex } from "./codex.ts";
import { cursor } from "./cursor.ts";
import { gemini } from "./gemini.ts";
import type { Host, HostId } from "./host.ts";
import { vscode } from "./vscode.ts";

export const HOSTS: Record<HostId, Host> = {
  "claude-code": claudeCode,
  "claude-desktop": claudeDesktop,
  cursor,
  vscode,
  codex,
  gemini,
};

export function findHost(id: string | undefined): Host | undefined {
  return Object.values(HOSTS).find((host) => host.id === id);
}

/** The host that gave this `clientInfo` name, or that put these keys in a call's `_meta`. */
export function hostOfCall(clientName: string | undefined, meta: object = {}): Host | undefined {
  const hosts = Object.values(HOSTS);
  return (
    hosts.find(({ calls }) => calls?.client.test(clientName ?? "")) ??
    hosts.find(({ calls }) => calls?.metaKey !== undefined && calls.metaKey in meta)
  );
}
