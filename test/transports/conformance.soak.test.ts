import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { localhostHostValidation } from "@modelcontextprotocol/node";
import { InMemoryEventStore } from "@modelcontextprotocol/sdk/examples/shared/inMemoryEventStore.js";
import { expect, test } from "vitest";
import { ROOT, runNode, scratch } from "../support/programs.ts";
import { conformanceServer } from "./fixtures/conformance-server.mjs";
import { firstLineHttp } from "./fixtures/sdk-servers.mjs";
import { fixture, listeningProxy, serve } from "./harness.ts";

const SUITE = join(ROOT, "node_modules/@modelcontextprotocol/conformance/dist/index.js");
const SCENARIOS = 32;

/** Each scenario's checks, as "id: status". */
async function runSuite(url: string): Promise<Record<string, string[]>> {
  const folder = scratch();
  await runNode(SUITE, ["server", "--url", url, "--suite", "all", "--output-dir", folder], { cwd: folder });
  const scenarios = readdirSync(folder).map((name) => {
    const checks: { id: string; status: string }[] = JSON.parse(
      readFileSync(join(folder, name, "checks.json"), "utf8"),
    );
    const verdicts = checks.filter(({ status }) => status !== "INFO").map(({ id, status }) => `${id}: ${status}`);
    return [name.replace(/-\d{4}-\d\d-\d\dT.*/, ""), verdicts];
  });
  return Object.fromEntries(scenarios);
}

test("every scenario of the conformance suite ends the same through the proxy as directly", {
  timeout: 300_000,
}, async () => {
  const listener = await firstLineHttp(conformanceServer, () => ({
    eventStore: new InMemoryEventStore(),
    retryInterval: 1000,
  }));
  const hostIsLocal = localhostHostValidation();
  const url = await serve((request, response) => hostIsLocal(request, response) && listener(request, response));
  const proxied = [
    ["--upstream", url],
    ["--", process.execPath, fixture("conformance-server.mjs")],
  ].map(async (server) => runSuite((await listeningProxy(["--record", scratch(), ...server])).url));
  const [direct, ...others] = await Promise.all([runSuite(url), ...proxied]);
  expect(Object.keys(direct)).toHaveLength(SCENARIOS);
  expect(JSON.stringify(direct)).not.toContain("FAILURE");
  for (const verdicts of Object.values(direct)) expect(verdicts).not.toEqual([]);
  expect(others).toEqual([direct, direct]);
});
