import { expect, test } from "vitest";
import { PROXY, runNode, scratch } from "../support/programs.ts";
import { eventually, listeningProxy } from "../transports/harness.ts";
import { HttpHost, initialize } from "../transports/hosts.ts";
import { flowFile } from "./support/library.ts";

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
