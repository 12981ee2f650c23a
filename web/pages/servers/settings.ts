import type { Server, ServerSettings } from "../../lib/answers.ts";
import { api, send } from "../../lib/api.ts";

/** Saves a server with some of its settings changed. */
export function saveServer(server: Server, change: Partial<ServerSettings>): Promise<Server> {
  const { name, command, url, env, headers, mode, flow, decider, threshold, holdout } = server;
  const address = server.configs.length > 0 ? {} : { command, url, env, headers };
  const json = { ...address, mode, flow, decider, threshold, holdout, ...change };
  return send(api.servers[":name"].$put, { param: { name }, json });
}
