// Loaded with the first policy that has a use for siblings.
import type { InterceptorParts } from "../../integrations/proxy/interceptor.ts";
import type { Options } from "../../integrations/proxy/options.ts";
import { SiblingCalls } from "../../integrations/proxy/sibling-calls.ts";
import { SocketNeighbourhood } from "../../integrations/siblings/by-socket.ts";
import { ListenerNeighbourhoods } from "../../integrations/siblings/in-process.ts";
import type { WriteNotices } from "../../integrations/siblings/write-notices.ts";
import type { ProxySocket } from "../../proxy-sockets/sockets.ts";

/** For all the servers that this process fronts. */
const sessions = new ListenerNeighbourhoods();

export function siblingOpener(
  { listen }: Options,
  server: string,
  socket: ProxySocket,
  notices: WriteNotices,
): InterceptorParts["openSiblings"] {
  return (connection, hooks) => {
    const { hostProcess, credential } = connection;
    return new SiblingCalls(connection, hooks, {
      server,
      host: listen === undefined ? hostProcess : undefined,
      notices,
      join: (resident) =>
        listen === undefined ? new SocketNeighbourhood(socket, resident) : sessions.join(credential, resident),
    });
  };
}
