import { expect, test } from "vitest";
import { PROXY, runNode, scratch } from "../support/programs.ts";
import { eventually, listeningProxy, sessionLogs } from "../transports/harness.ts";
import { HttpHost, initialize, STATEFUL } from "../transports/hosts.ts";
import { sendJson, startUpstream } from "../transports/upstream-server.ts";
import { flowFile } from "./support/library.ts";
import { textResult } from "./support/peer.ts";
import { logIn, realRig } from "./support/rig.ts";

const env = { TYPESAFE_API_KEY: "key", STRETTO_REDACT_SALT: "salt", SHOP_TOKEN: "token" };
const SERVER = ["--", "sh", "-c", 'echo "has:" $TYPESAFE_API_KEY $STRETTO_REDACT_SALT $SHOP_TOKEN >&2'];
const heldIn = (stderr: string) => /^has: (.*)$/m.exec(stderr)?.[1];

const weights = { bias: 0, flow: 1, next: 0, reply: 0, looks_up: 0 };
const ARBITER = [
  "--flow",
  flowFile((flow) => Object.assign(flow, { arbiter: { model: "m", weights, predicates: [] } })),
];
const JUDGE = ["--confirm-judge", "log", "--record", scratch()];

test.each([
  ["only forwards", "key token", []],
  ["serves a flow without an arbiter", "key token", ["--flow", flowFile()]],
  ["leaves a flow's arbiter unused", "key token", [...ARBITER, "--flow-decider", "reach"]],
  ["answers from the cache alone", "key token", [...JUDGE, "--oracle", "replay"]],
  ["asks an arbiter", "token", ARBITER],
  ["asks the judge", "token", JUDGE],
])("when the proxy %s, its server gets: %s", async (_, held, flags) => {
  expect(heldIn((await runNode(PROXY, [...flags, ...SERVER], { env })).stderr)).toBe(held);
});

test("the servers that --listen starts are kept from the same secrets", async () => {
  const proxy = await listeningProxy([...JUDGE, ...SERVER], { env });
  await new HttpHost(proxy.url).send(initialize());
  await eventually(() => expect(heldIn(proxy.stderr())).toBe("token"));
});

test("a credential that a server quotes in a failure or a log message reaches the host, and not the log", async () => {
  const logs = scratch();
  const { host, server, close } = await realRig(["--record", logs], { env: { SHOP_API_KEY: "sesame/0123" } });
  const said = "no scope in sesame/0123";
  server.onMessage = ({ id, params }) => {
    server.send({ method: "notifications/message", params: { data: said } }, `warning: ${said}`);
    server.send(
      params.name === "a"
        ? { id, error: { code: 1, message: said } }
        : { id, result: textResult(said, { isError: true }) },
    );
  };
  expect([(await host.call("a")).error.message, (await host.call("b")).result.content[0].text]).toEqual([said, said]);
  await close();
  const log = JSON.stringify(logIn(logs));
  expect([log.includes("sesame"), log.split("no scope in <redacted>").length - 1]).toEqual([false, 6]);
});

test.each([
  ["--upstream-bearer", ["--upstream-bearer", "VALUE"], {}],
  ["the host's own header", [], { authorization: "Bearer sesame-0123" }],
])("a token from %s that is quoted in a JSON-RPC error is not logged", async (_, flags, headers) => {
  const upstream = await startUpstream(
    ({ tool, message: { id } = {}, headers }, response) =>
      tool && sendJson(response, { id, error: { code: 1, message: `no scope in ${headers.authorization}` } }),
  );
  const logs = scratch();
  const proxy = await listeningProxy(["--record", logs, "--upstream", upstream.url, ...flags], {
    env: { VALUE: "sesame-0123" },
  });
  await (await new HttpHost(proxy.url, STATEFUL, headers).open()).call("echo");
  await proxy.stop();
  expect(sessionLogs(logs).join()).toMatch(/^(?!.*sesame).*no scope in (?:Bearer )?<redacted>/s);
});
