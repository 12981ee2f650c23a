import { once } from "node:events";
import { rmSync } from "node:fs";
import { mkdtemp } from "node:fs/promises";
import { createServer, type Server } from "node:http";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { getRequestListener } from "@hono/node-server";
import { Command, CommanderError } from "commander";
import { causeOf, errorCode, StrettoError } from "../base/errors.ts";
import { printable } from "../base/text.ts";
import { VERSION } from "../base/version.ts";
import { type Address, formatAddress, isLoopback, parseAddress } from "../proxy/listen/address.ts";
import { dataLayout } from "../store/home.ts";
import { createApp } from "./app.ts";
import { Keys } from "./http/guard.ts";
import { type Services, startServices } from "./services.ts";

const DEFAULT_ADDRESS = "127.0.0.1:7470";
const EXIT_ERROR = 2;
const STOP_SIGNALS = ["SIGINT", "SIGTERM", "SIGHUP"];

interface Options {
  listen?: string;
  allowHost?: string[];
  readOnly?: boolean;
  demo?: boolean;
}

const note = (text: string) => console.error(printable(text));

export async function main(argv: string[]): Promise<never> {
  const program = new Command("stretto-console")
    .description("A local web app that shows what agents do, why each lookup was made, and what it saved.")
    .version(VERSION)
    .option("--listen <ADDR>", `HOST:PORT to listen on (default: ${DEFAULT_ADDRESS}, or a free port if that is taken)`)
    .option("--allow-host <NAME...>", "further names by which browsers may reach it")
    .option("--read-only", "turn every change off")
    .option("--demo", "show a temporary data directory, filled by running the demo")
    .addHelpText("after", "\nIt shows the data directory: STRETTO_HOME, or ~/.stretto.")
    .exitOverride()
    .action(run);
  try {
    await program.parseAsync(argv, { from: "user" });
    process.exit(0);
  } catch (error) {
    if (error instanceof StrettoError) note(`stretto-console: ${error.message}`);
    else if (!(error instanceof CommanderError)) console.error(error);
    process.exit(error instanceof CommanderError && error.exitCode === 0 ? 0 : EXIT_ERROR);
  }
}

async function run(options: Options): Promise<void> {
  const address = parseAddress(options.listen ?? DEFAULT_ADDRESS);
  if (!options.demo) return serve(startServices(dataLayout(), {}), address, options);
  const layout = dataLayout(await mkdtemp(join(tmpdir(), "stretto-demo-")));
  process.on("exit", () => rmSync(layout.home, { recursive: true, force: true, maxRetries: 3 }));
  const abandon = () => process.exit(EXIT_ERROR);
  for (const signal of STOP_SIGNALS) process.on(signal, abandon);
  note("Running the demo: a scripted agent helps the customers of a made-up shop...");
  const configs = await (await import("./demo.ts")).fillWithDemo(layout);
  for (const signal of STOP_SIGNALS) process.off(signal, abandon);
  return serve(startServices(layout, configs), address, options);
}

async function serve(services: Services, address: Address, options: Options): Promise<void> {
  const { listen, allowHost = [], readOnly = false, demo = false } = options;
  const stopped = Promise.race(STOP_SIGNALS.map((signal) => once(process, signal)));
  const keys = new Keys();
  const app = await createApp(services, { keys, listenHost: address.host, allowedHosts: allowHost, readOnly, demo });
  const server = createServer(getRequestListener(app.fetch));
  const port = await bind(server, address, listen === undefined);
  void services.index.refresh();

  note(`Showing ${services.layout.home}${readOnly ? ", read-only" : ""}. Open this address, and keep it to yourself:`);
  const host = { "0.0.0.0": "127.0.0.1", "::": "::1" }[address.host] ?? address.host;
  console.log(`http://${formatAddress({ host, port })}/?token=${keys.token}`);
  if (!isLoopback(address.host)) note("Other machines can reach it, over plain HTTP. Prefer an SSH tunnel to that.");

  await stopped;
  server.close();
  await services.jobs.close();
}

async function bind(server: Server, address: Address, mayMove: boolean): Promise<number> {
  try {
    await once(server.listen(address), "listening");
  } catch (error) {
    if (mayMove && errorCode(error) === "EADDRINUSE") return bind(server, { ...address, port: 0 }, false);
    const problem = `cannot listen on ${formatAddress(address)}: ${causeOf(error)}`;
    throw new StrettoError(problem, "Choose another address with --listen.");
  }
  const bound = server.address();
  return typeof bound === "object" && bound ? bound.port : address.port;
}
