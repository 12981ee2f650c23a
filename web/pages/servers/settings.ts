import type { Server, ServerSettings } from "../../../src/apps/console/servers/types.ts";
import { api, send } from "../../lib/api.ts";

/** Saves a server with some of its settings changed. With `review`, they wait until the user has seen the change. */
export function saveServer(server: Server, change: Partial<ServerSettings>, review = false): Promise<Server> {
  const { name, command, url, env, headers, mode, flow, decider, threshold, holdout } = server;
  const address = server.configs.length > 0 ? {} : { command, url, env, headers };
  const json = { ...address, mode, flow, decider, threshold, holdout, ...change };
  return send(api.servers[":name"].$put, { param: { name }, query: { review: review ? "true" : "false" }, json });
}
