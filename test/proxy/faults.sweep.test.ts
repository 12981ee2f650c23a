// Seeded runs in which the server, the host, the disk and the lookups fail at random points.
import { existsSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { expect, test } from "vitest";
import { type Random, seededRandom } from "../../src/util/random.ts";
import { scratch } from "../support/programs.ts";
import { dataFor, delivered, flowFile, isOurs, playLibrary, SILENCE } from "./support/library.ts";
import { type Peer, textResult } from "./support/peer.ts";
import { memoryRig, realRig } from "./support/rig.ts";
import { captureStderr } from "./support/stderr.ts";

const stderr = captureStderr();
const FIRST_SEED = Number(process.env.FUZZ_SEED ?? 1);
const GARBAGE = ["", "null", "[]", '{"id":', '{"id":null,"result":1}', '{"method":7}', "\u0000\ufffd", '[{"id":{}}]'];

const pick = <T>(random: Random, choices: T[]): T => choices[Math.floor(random() * choices.length)];

function flagsFor(random: Random): string[] {
  const file = join(scratch(), "file");
  writeFileSync(file, "");
  const fullDisk = existsSync("/dev/full") ? "/dev/full" : join(file, "log");
  return [
    ...["--record", pick(random, [scratch(), join(file, "logs")])],
    ...pick(random, [
      [],
      ...Array(4).fill(["--flow", flowFile(), "--flow-deadline", "40", "--flow-log", pick(random, [file, fullDisk])]),
    ]),
  ];
}

/** Answers late, wrongly or never, and dies in the middle of some line. Notes the results that it did give. */
function faultyServer(random: Random, given: Map<unknown, object>) {
  return ({ id, method, params }: any, server: Peer) => {
    if (method !== "tools/call") return undefined;
    const result = textResult(dataFor(params.name, params.arguments));
    const line = JSON.stringify({ id, result });
    const answer = (written = line) => {
      if (server.output.writableEnded) return;
      given.set(id, result);
      server.send(written);
    };
    const faults = [
      () => setTimeout(answer, 60 * random()),
      () => {},
      () => answer(`[${line}]`),
      () => server.send(line.slice(0, -1)),
      () => server.send(pick(random, GARBAGE), { method: "notifications/tools/list_changed" }) ?? answer(),
      () => (isOurs({ id }) ? server.send({ id, error: { code: -1, message: "no" } }, line) : answer()),
      () =>
        isOurs({ id })
          ? server.send({ id, result: pick(random, [null, [], { content: 5 }, { content: [null] }]) })
          : answer(),
    ];
    if (server.output.writableEnded) return SILENCE;
    if (random() < 0.01) server.output.end(line.slice(0, random() * line.length));
    else (random() < 0.3 ? pick(random, faults) : answer)();
    return SILENCE;
  };
}

async function play(seed: number, open: typeof realRig | typeof memoryRig) {
  const random = seededRandom(seed);
  const rig = await open(flagsFor(random));
  const { host, server } = rig;
  const given = new Map<unknown, object>();
  await playLibrary(rig, { answer: faultyServer(seededRandom(~seed), given) });
  const sent = new Map<number, string>();
  const cancelled = new Set<number>();
  for (let id = 0; id < 30 && !server.output.writableEnded; id++) {
    const thread = pick(random, ["ann", "bob", "cy"]);
    const name = random() < 0.1 ? "renew" : "get_member";
    sent.set(id, thread);
    host.send({
      id,
      method: "tools/call",
      params: { name, arguments: { id: `${thread}${id}` }, _meta: { threadId: thread } },
    });
    if (random() < 0.1) host.send(pick(random, GARBAGE));
    if (random() < 0.1) host.input.pause();
    if (random() < 0.7) await sleep(4 * random());
    if (random() < 0.1)
      host.send({ method: "notifications/cancelled", params: { requestId: id } }) ?? cancelled.add(id);
    if (random() < 0.5) host.input.resume();
  }
  host.input.resume();
  if (random() < 0.3) host.output.end();
  await sleep(50 * random());
  server.output.end();
  await host.ended;
  await rig.close();

  const reached = (id: number) => server.messages.filter((message) => message.id === id).length;
  const received = host.messages.flat();
  let served = 0;
  for (const [id, thread] of sent) {
    const answers = received.filter((message) => message.id === id);
    const about = `seed ${seed}, call ${id}`;
    expect(reached(id), about).toBeLessThanOrEqual(1);
    // A call that a dead proxy never read cannot be answered.
    expect(cancelled.has(id) || !reached(id) ? [0, 1] : [1], about).toContain(answers.length);
    for (const { result, error } of answers) {
      if (!given.has(id)) expect(error.message, about).toMatch(/the server (?:hung up|exited)/);
      else expect({ ...result, content: result.content.slice(0, 1) }, about).toEqual(given.get(id));
      const lookups = result ? delivered({ result }) : [];
      for (const heading of lookups) expect(heading, about).toContain(`loan-${thread}`);
      served += lookups.length;
    }
  }
  expect(received.filter(isOurs)).toEqual([]);
  expect(("stderr" in rig ? rig.stderr : stderr).filter((line) => /failed:|^\s+at /.test(line))).toEqual([]);
  return served;
}

test("no result is lost, changed, doubled or crossed", async () => {
  const seeds = Array.from({ length: Number(process.env.FUZZ_RUNS ?? 40) }, (_, n) => FIRST_SEED + n);
  let served = 0;
  for (const seed of seeds) served += await play(seed, memoryRig);
  expect(served).toBeGreaterThan(seeds.length);
});

test.each([0, 1, 2, 3])("nor through real processes, run %i", (n) => play(FIRST_SEED + 1000 + n, realRig));
