// The flags that the set-up commands share.

import { type LaunchFlag as ProxyFlag, parseFlag } from "../../../host-config/launch.ts";
import { HOST_IDS } from "../../../hosts/host.ts";
import { FLAGS as PROXY } from "../../../integrations/proxy/flags.ts";
import { choice, flag, number, type Reader, under } from "../../../util/flag.ts";
import { withFullPath } from "../../../workflows/setup/mode.ts";
import type { Operand } from "../../terminal/command.ts";
import { path } from "../flags.ts";

const MAX_TIMEOUT_SECONDS = 3600;

export const host = (about: string) => ({ ...choice(HOST_IDS, `${about}: ${HOST_IDS.join(", ")}`), takes: "HOST" });

const seconds = number(`a number of seconds, up to ${MAX_TIMEOUT_SECONDS}`, (n) => n > 0 && n <= MAX_TIMEOUT_SECONDS);
export const timeout = flag("SECONDS", seconds, "how long to wait for each answer (default: 30)");

export const SERVERS_OPERAND: Operand = {
  name: "[SERVER...]",
  about: "the servers, by their names in the config (default: all)",
};

export const CONFIG_FLAGS = {
  host: host("only this host's configs"),
  config: flag("FILE", path, "this config file, wherever it is"),
};

export const MODE_HEADING = "The server's mode";

const proxyFlags: Reader<ProxyFlag[]> = (text, earlier = []) => [...earlier, withFullPath(parseFlag(text))];

/** The flags of a `ModeChange`, but for those that take something away. */
export const MODE_FLAGS = under(MODE_HEADING, {
  flow: flag<string | true>("[FILE]", path, "use this flow; without FILE, the one last learned for the server"),
  shadow: PROXY.flowShadow,
  holdout: { ...PROXY.flowHoldout, conflicts: ["shadow"] },
  set: flag("FLAG=VALUE", proxyFlags, "give stretto-proxy any of its flags, as in retain-days=30 (repeatable)"),
});

/** For a command that is given one server, as the proxy is. */
export const ADDRESS = {
  usage: "[options] (-- COMMAND... | --upstream URL)",
  operands: [{ name: "[COMMAND...]", about: "the server's command, after --" }],
};

export const ADDRESS_FLAGS = {
  upstream: PROXY.upstream,
  upstreamHeader: PROXY.upstreamHeader,
  upstreamBearer: PROXY.upstreamBearer,
};
