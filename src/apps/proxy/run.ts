import type { Options } from "../../integrations/proxy/options.ts";
import { ProxySession } from "../../integrations/proxy/session.ts";
import { ChildServer } from "../../mcp/child.ts";
import type { ListenOptions } from "../../mcp/listen/listen.ts";
import type { Side } from "../../mcp/side.ts";
import { StdioHost } from "../../mcp/stdio.ts";
import { startHousekeeping } from "./housekeeping.ts";
import { loadSettings, type Settings } from "./settings.ts";

export type ServerOpener = (asksModel: boolean) => Side;

interface Surroundings {
  openServer: ServerOpener;
  /** Absent when the host is on stdio. */
  listening: ListenOptions | undefined;
  /** Resolves when a signal asks us to stop. */
  stopped: Promise<NodeJS.Signals>;
}

/** Serves until the session or the listener ends, and gives the exit status. */
export async function run(options: Options, surroundings: Surroundings): Promise<number> {
  const finishHousekeeping = await startHousekeeping(options);
  try {
    const settings = await loadSettings(options);
    const { listening, openServer, stopped } = surroundings;
    if (!listening) return await serveStdio(settings, surroundings);
    const { listen } = await import("../../mcp/listen/listen.ts");
    const start = (host: Side, ordinal: number, hostSession?: string) =>
      new ProxySession(host, openServer(settings.asksModel), { ...settings, hostSession }, ordinal);
    const token =
      options.listenTokenFile && (await (await import("./listen-options.ts")).readToken(options.listenTokenFile));
    await listen({ ...listening, token }, start, stopped);
    return 0;
  } finally {
    await finishHousekeeping();
  }
}

async function serveStdio(settings: Settings, { openServer, stopped }: Surroundings): Promise<number> {
  const server = openServer(settings.asksModel);
  const session = new ProxySession(new StdioHost(), server, settings);
  void stopped.then((signal) => {
    if (server instanceof ChildServer) server.signal(signal);
    session.stop();
  });
  return (await session.done).status;
}
