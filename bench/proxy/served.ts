import { execFileSync } from "node:child_process";
import { mkdtempSync } from "node:fs";
import { join } from "node:path";
import { AWKWARD_RESULTS } from "../support/awkward.ts";
import { interleaved } from "../support/statistics.ts";
import { type Client, StdioClient } from "./clients.ts";
import { cleanEnvironment, proxyOf, SERVER, STDIO_SERVER } from "./contenders.ts";

const RECORDED_SESSIONS = 8;
const LOOKUPS = 8;
const CALLS = 15;

/** A build, with a flow that it learned in a home of its own. */
interface Served {
  build: string;
  home: string;
  flow: string;
}

/** Records an agent that lists a kit's parts and reads each, and learns a flow from it. */
export async function learnFlow(build: string, folder: string): Promise<Served> {
  const home = mkdtempSync(join(folder, "home-"));
  const env = cleanEnvironment(home);
  const [logs, flow] = [join(home, "kits"), join(home, "kits.flow.json")];
  const sessions = Array.from({ length: RECORDED_SESSIONS }, async (_, session) => {
    const agent = new StdioClient([proxyOf(build), "--record", logs, "--", ...STDIO_SERVER], env);
    await agent.open();
    const answer = JSON.parse(await agent.call("list_parts", { kit: `recorded${session}` }));
    for (const id of JSON.parse(answer.result.content[0].text).parts) await agent.call("get_part", { id });
    await agent.close();
  });
  await Promise.all(sessions);
  execFileSync(process.execPath, [join(build, "dist/stretto.js"), "learn", "--sessions", logs, "--out", flow], {
    env,
    stdio: "pipe",
  });
  return { build, home, flow };
}

function servingProxy({ build, home, flow }: Served): Client {
  const flags = ["--record", join(home, "logs"), "--flow", flow, "--flow-per-session", String(CALLS * LOOKUPS)];
  return new StdioClient([proxyOf(build), ...flags, "--", ...STDIO_SERVER], cleanEnvironment(home));
}

/** The median milliseconds of a call that comes back with eight lookups, and of the same call with no proxy. */
export async function servedCall(builds: Served[]): Promise<number[]> {
  const bare = new StdioClient([SERVER], cleanEnvironment(builds[0].home));
  const clients = [...builds.map(servingProxy), bare];
  let kits = 0;
  try {
    for (const client of clients) await client.open();
    return await interleaved(clients, CALLS, async (client) => {
      const before = performance.now();
      const answer = await client.call("list_parts", { kit: `fresh${++kits}` });
      const elapsedMs = performance.now() - before;
      const lookups = answer.split("All about").length - 1;
      if (client !== bare && lookups !== LOOKUPS)
        throw new Error(`The call carried ${lookups} lookups, not ${LOOKUPS}.`);
      return [elapsedMs];
    });
  } finally {
    await Promise.all(clients.map((client) => client.close()));
  }
}

/** The longest that a call takes, in milliseconds, when the flow must search an awkward result for its values. */
export async function slowestAwkwardCall(build: Served): Promise<number> {
  const served = servingProxy(build);
  let slowestMs = 0;
  try {
    await served.open();
    for (const [kit, text] of Object.entries(AWKWARD_RESULTS)) {
      const params = JSON.stringify({ name: "list_parts", arguments: { kit, text } });
      const before = performance.now();
      const answer = await served.request("tools/call", params);
      slowestMs = Math.max(slowestMs, performance.now() - before);
      if (!answer.includes(JSON.stringify(text))) throw new Error(`The result of "${kit}" came back changed.`);
    }
    return slowestMs;
  } finally {
    await served.close();
  }
}
