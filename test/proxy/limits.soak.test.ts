import { truncateSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { expect, test } from "vitest";
import { scratch } from "../support/programs.ts";
import { chainOf, delivered, flowFile } from "./support/library.ts";
import { logIn, runProxy } from "./support/rig.ts";

const SERVER = ["--", process.execPath, fileURLToPath(new URL("support/bulk-server.mjs", import.meta.url))];
/** Less than one message of the largest size. */
const CAPPED = { nodeFlags: ["--max-old-space-size=48"] };
const MIB = 2 ** 20;

/** A host that keeps only the size and the two ends of a large line. */
function start(flags: string[]) {
  const proxy = runProxy([...flags, ...SERVER], CAPPED);
  const answers: { bytes: number; end: string; text: string }[] = [];
  let line = { bytes: 0, end: "", text: "" };
  let wake = () => {};
  proxy.child.stdout.setEncoding("latin1").on("data", (chunk: string) => {
    for (const part of chunk.split(/(?<=\n)/)) {
      line = {
        bytes: line.bytes + part.length,
        end: (line.end + part).slice(-20),
        text: line.bytes < MIB ? line.text + part : line.text,
      };
      if (!part.endsWith("\n")) continue;
      answers.push(line);
      line = { bytes: 0, end: "", text: "" };
      wake();
    }
  });
  let id = 0;
  async function call(args: object) {
    const params = { name: "get_member", arguments: args };
    proxy.child.stdin.write(`${JSON.stringify({ method: "tools/call", params, id: ++id })}\n`);
    await Promise.race([new Promise<void>((resolve) => (wake = resolve)), proxy.status]);
    expect(answers.at(-1)?.end, proxy.stderr.join("\n")).toContain(`"id":${id}}\n`);
    return answers[id - 1];
  }
  const lookupsAfter = async (member: string) => delivered(JSON.parse((await call({ id: member })).text));
  async function end() {
    proxy.child.stdin.end();
    expect([await proxy.status, answers.length]).toEqual([0, id]);
  }
  return { ...proxy, call, lookupsAfter, end };
}

const serving = () => ["--flow", flowFile(), "--flow-deadline", "100000"];

test.each(["recording", "serving"])(
  "%s: a message over 64 MiB passes unread both ways, leaving a gap",
  async (mode) => {
    const logs = scratch();
    const { call, end, says } = start(["--record", logs, ...(mode === "serving" ? serving() : [])]);
    await call({ id: "m", filler: "x".repeat(65 * MIB) });
    expect((await call({ mib: 65 })).bytes).toBeGreaterThan(65 * MIB);
    await end();
    await says(/over the limit of 64 MiB/);
    expect(logIn(logs).filter(({ event }) => event === "gap")).toHaveLength(2);
  },
);

test("a lookup's answer over 64 MiB does not reach the host, even one that has a subscription open", async () => {
  const { child, lookupsAfter, end } = start(serving());
  child.stdin.write('{"id":"s","method":"subscriptions/listen"}\n');
  expect(await lookupsAfter("huge")).toEqual(chainOf("huge").filter((heading) => heading.endsWith("-b")));
  child.stdin.write('{"method":"notifications/cancelled","params":{"requestId":"s"}}\n');
  await end();
});

test("results too large or too deep to search are forwarded and recorded, and serving goes on", async () => {
  const { call, lookupsAfter, end, says } = start([
    ...serving(),
    "--flow-max-chars",
    "99000000",
    "--record",
    scratch(),
  ]);
  expect((await call({ mib: 5 })).bytes).toBeLessThan(5 * MIB + 200);
  await says(/over the limit of 4 MiB/);
  expect((await call({ mib: 30, shape: "objects" })).bytes).toBeGreaterThan(30 * MIB);
  for (const mib of [0.003, 1]) expect((await call({ mib, shape: "deep" })).text).not.toContain("Also looked up");
  await says(/past the limit of 256 levels/);
  expect(await lookupsAfter("m")).toEqual(chainOf("m"));
  await end();
});

test("a flow file over 32 MiB is refused", async () => {
  const flow = flowFile();
  truncateSync(flow, 200 * MIB);
  const { status, stderr } = runProxy(["--flow", flow, ...SERVER], { nodeFlags: ["--max-old-space-size=96"] });
  expect([await status, stderr]).toEqual([125, [expect.stringContaining("32 MiB")]]);
});
