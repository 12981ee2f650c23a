import { StrettoError } from "../base/errors.ts";
import { VERSION } from "../base/version.ts";
import { ChildServer, EXIT_CANNOT_START, spawnServer } from "../mcp/child.ts";
import type { Side } from "../mcp/side.ts";
import { StdioHost } from "../mcp/stdio.ts";
import { helpText } from "./help.ts";
import { startHousekeeping } from "./housekeeping.ts";
import { type Options, parseProxyArgs } from "./options.ts";
import { startSession } from "./session.ts";
import { loadSettings } from "./settings.ts";
import { warn } from "./stderr.ts";

const EXIT_USAGE = 2;
const STOP_SIGNALS = ["SIGTERM", "SIGINT", "SIGHUP"] as const;

/** Runs `stretto-proxy`, and gives its exit status. */
export async function main(argv: string[]): Promise<number> {
  const flags = argv.includes("--") ? argv.slice(0, argv.indexOf("--")) : argv;
  if (flags.includes("--help") || flags.includes("-h")) return print(helpText());
  if (flags.includes("--version") || flags.includes("-V")) return print(`${VERSION}\n`);
  let statusOnFailure = EXIT_USAGE;
  try {
    const options = parseProxyArgs(argv);
    if (options.oracleOmit) (await import("../oracle/fields.ts")).checkOmitted(options.oracleOmit);
    const openServer = await serverOpener(options);
    const serve = options.listen === undefined ? serveStdio : await httpServing(options.listen, options);
    statusOnFailure = EXIT_CANNOT_START;
    const finishHousekeeping = await startHousekeeping(options);
    return await serve(options, openServer).finally(finishHousekeeping);
  } catch (error) {
    if (!(error instanceof StrettoError)) throw error;
    warn(error.message);
    return statusOnFailure;
  }
}

async function serverOpener({ command, upstream, upstreamHeader = [], upstreamBearer }: Options): Promise<() => Side> {
  if (upstream === undefined) return () => spawnServer(command);
  if (!URL.canParse(upstream))
    throw new StrettoError("--upstream is not a URL", "Give one like https://example.com/mcp.");
  const { upstreamOpener } = await import("../mcp/http/upstream.ts");
  return upstreamOpener(new URL(upstream), upstreamHeader, { bearer: upstreamBearer, warn });
}

async function serveStdio(options: Options, openServer: () => Side): Promise<number> {
  // The server starts while we load, unless what we load could still stop us.
  const mayBeRefused = options.flow !== undefined || options.confirmJudge !== undefined;
  const early = mayBeRefused ? undefined : openServer();
  const settings = await loadSettings(options);
  const server = early ?? openServer();
  const session = startSession(new StdioHost(), server, settings);
  for (const signal of STOP_SIGNALS) {
    process.on(signal, () => {
      if (server instanceof ChildServer) server.signal(signal);
      session.stop();
    });
  }
  return (await session.done).status;
}

/** Checks the usage of `--listen`, and gives the function that serves it. */
async function httpServing(address: string, options: Options): Promise<typeof serveStdio> {
  const [{ listenOptions }, { listen }] = await Promise.all([
    import("./listen/options.ts"),
    import("./listen/listen.ts"),
  ]);
  const listening = listenOptions(address, options);
  return async (_, openServer) => {
    const settings = await loadSettings(options);
    const stopped = new Promise((resolve) => {
      for (const signal of STOP_SIGNALS) process.on(signal, resolve);
    });
    await listen(listening, (host, ordinal) => startSession(host, openServer(), settings, ordinal), stopped);
    return 0;
  };
}

function print(text: string): Promise<number> {
  return new Promise((resolve) => process.stdout.on("error", () => {}).write(text, () => resolve(0)));
}
