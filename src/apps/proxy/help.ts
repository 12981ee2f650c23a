import { FLAGS, type ProxyFlag } from "../../integrations/proxy/flags.ts";
import { flagName } from "../../util/flag.ts";
import { asProgram, commandWith, proxyOption } from "../terminal/command.ts";
import { runProgram } from "../terminal/run.ts";

const command = commandWith()
  .description(
    "It forwards every message, records sessions, and returns the reads that the agent is about to make inside its " +
      "tool results. It exits with the server's status, with 125 if it cannot start, and with 2 for bad usage.",
  )
  .usage("[options] (-- COMMAND... | --upstream URL)");
for (const [key, flag] of Object.entries<ProxyFlag<unknown>>(FLAGS)) {
  command.addOption(
    proxyOption(flagName(key) + (flag.takes ? ` <${flag.takes}>` : ""), flag).helpGroup(`${flag.heading}:`),
  );
}

/** For the help, completion and the manual. The proxy reads its flags without commander, to start sooner. */
export const PROXY_COMMAND = asProgram(command, {
  name: "stretto-proxy",
  summary: "stand between an MCP host and a server",
  examples: [
    "stretto-proxy --record ~/.stretto/logs/files -- node server.js",
    "stretto-proxy --flow files.flow.json --record ~/.stretto/logs/files -- node server.js",
  ],
});

/** Answers `--help` or `--version`, and gives the exit status once the answer is out. */
export async function describeProxy(flag: string): Promise<number> {
  await runProgram(PROXY_COMMAND, [flag]);
  await new Promise((resolve) => process.stdout.write("", resolve));
  return Number(process.exitCode ?? 0);
}
