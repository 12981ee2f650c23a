// A server's settings as a config to copy into a host.

import { existsSync } from "node:fs";
import { REDACTED } from "../../../core/redact/credentials.ts";
import { headerVariables } from "../../../host-config/entry-edits.ts";
import type { Host } from "../../../hosts/host.ts";
import type { DataLayout } from "../../../storage/files/home.ts";
import { printConfig } from "../../../workflows/setup/init.ts";
import { HttpError } from "../http/error.ts";
import type { Server } from "./catalog.ts";
import { modeChangeOf } from "./mode-change.ts";

/** The printed config sets these by itself. */
const OWN_VARIABLES = ["PATH", "STRETTO_HOME"];

export const headerFlags = (headers: string[]): string[] => headerVariables(headers).map((pair) => pair.join("="));

export const unknownStart = (name: string): HttpError =>
  new HttpError(409, `how ${name} is started is not known`, "Edit it, and give its command or URL.");

export async function configFor(host: Host, server: Server, layout: DataLayout) {
  const { name, command = [], url: upstream } = server;
  if (command.length === 0 && upstream === undefined) throw unknownStart(name);
  const env = server.env.filter((variable) => !OWN_VARIABLES.includes(variable));
  const address = { name, command, upstream, upstreamHeaders: headerFlags(server.headers), env };
  // A server whose entries still hold its flow as flags has no policy file for a copy to follow.
  const isInline = server.mode !== "record" && !existsSync(layout.policy(name));
  const change = isInline ? await modeChangeOf(layout, server) : {};
  const unset = isInline ? [...(change.unset ?? []), "policy"] : [];
  const { text, notes } = await printConfig(host, { ...address, ...change, unset }, layout);
  if (text.includes(REDACTED))
    notes.unshift(`Fill in each ${REDACTED}: it looked like a secret, so it was not stored.`);
  if (server.needsRewrite) notes.unshift("First put the settings on this page into effect.");
  return { text, file: host.userConfig(), notes: [...notes, host.reload] };
}
