import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { type Client, StdioClient } from "./clients.ts";
import { cleanEnvironment, PROXY, SERVER, STDIO_SERVER, STRETTO } from "./contenders.ts";
import { interleaved, type Pair } from "./measure.ts";

const RECORDED_SESSIONS = 8;
const LOOKUPS = 8;
const CALLS = 15;

/** Records an agent that lists a kit's parts and reads each, and learns a flow from it. */
async function learnFlow(home: string): Promise<string> {
  const env = cleanEnvironment(home);
  const [logs, flow] = [join(home, "kits"), join(home, "kits.flow.json")];
  const sessions = Array.from({ length: RECORDED_SESSIONS }, async (_, session) => {
    const agent = new StdioClient([PROXY, "--record", logs, "--", ...STDIO_SERVER], env);
    await agent.open();
    const answer = JSON.parse(await agent.call("list_parts", { kit: `recorded${session}` }));
    for (const id of JSON.parse(answer.result.content[0].text).parts) await agent.call("get_part", { id });
    await agent.close();
  });
  await Promise.all(sessions);
  execFileSync(process.execPath, [STRETTO, "learn", "--sessions", logs, "--out", flow], { env, stdio: "pipe" });
  return flow;
}

/** The median milliseconds of a call that comes back with eight lookups, and of the same call with no proxy. */
export async function servedCall(home: string): Promise<Pair> {
  const env = cleanEnvironment(home);
  const flags = [
    "--record",
    join(home, "logs"),
    "--flow",
    await learnFlow(home),
    "--flow-per-session",
    String(CALLS * LOOKUPS),
  ];
  const served = new StdioClient([PROXY, ...flags, "--", ...STDIO_SERVER], env);
  const clients: [Client, Client] = [served, new StdioClient([SERVER], env)];
  let kits = 0;
  try {
    for (const client of clients) await client.open();
    return await interleaved(clients, CALLS, async (client) => {
      const before = performance.now();
      const answer = await client.call("list_parts", { kit: `fresh${++kits}` });
      const elapsedMs = performance.now() - before;
      const lookups = answer.split("All about").length - 1;
      if (client === served && lookups !== LOOKUPS)
        throw new Error(`The call carried ${lookups} lookups, not ${LOOKUPS}.`);
      return [elapsedMs];
    });
  } finally {
    await Promise.all(clients.map((client) => client.close()));
  }
}
