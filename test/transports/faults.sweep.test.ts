// Breaks the server, the lookups, the host and the disk at seeded points. FUZZ_SEED picks another run.
import { renameSync, writeFileSync } from "node:fs";
import type { ServerResponse } from "node:http";
import { join } from "node:path";
import { setImmediate as tick } from "node:timers/promises";
import { expect, test } from "vitest";
import { hashText, type Random, seededRandom } from "../../src/util/random.ts";
import { anyFence, fenced } from "../support/fences.ts";
import { scratch } from "../support/programs.ts";
import { eventually, listeningProxy, PLAIN_COMMAND } from "./harness.ts";
import { cancellation, ERAS, type Host, HttpHost, STATELESS, StdioHost, valueIn } from "./hosts.ts";
import { servingFlags } from "./library-flow.ts";
import { answerText, sendJson, startEvents, startUpstream } from "./upstream-server.ts";

const HOSTS = 4;
const CALLS = 25;
const randomFor = (name: string) => seededRandom(hashText(`${process.env.FUZZ_SEED ?? 1} ${name}`));
const pick = <T>(items: T[], random: Random) => items[Math.floor(random() * items.length)];
const event = (json: string) => `data: ${json}\n\n`;
const cut = (text: string, random: Random) => text.slice(0, Math.floor(random() * (text.length - 1)));

type Fault = (response: ServerResponse, answer: string, random: Random) => unknown;

/** After these the answer must still arrive. */
const HARMLESS: Record<string, Fault> = {
  json: (response, answer) => sendJson(response, answer),
  doubled: (response, answer) => startEvents(response).end(event(answer).repeat(2)),
  noisy: (response, answer, random) => startEvents(response).end(event(cut(answer, random)) + event(answer)),
  lingering: (response, answer) => startEvents(response).write(event(answer)),
  async dribbled(response, answer, random) {
    startEvents(response);
    for (const rest = [...Buffer.from(event(answer))]; rest.length > 0; await tick()) {
      response.write(Buffer.from(rest.splice(0, 1 + random() * 9)));
    }
    response.end();
  },
  // The event's id carries the answer, for the GET that resumes it. The stateless revision has no resumption.
  resumable: (response, answer, random) =>
    startEvents(response).write(`id: ${encodeURIComponent(answer)}\ndata:\n\n${cut(event(answer), random)}`, () =>
      response.socket?.end(),
    ),
};
const FATAL: Record<string, Fault> = {
  reset: (response) => response.destroy(),
  cut: (response, answer, random) => startEvents(response).write(cut(event(answer), random), () => response.destroy()),
  garbled: (response, answer, random) => sendJson(response, cut(answer, random)),
  failed: (response) => response.writeHead(500).end(),
  expired: (response) => response.writeHead(404).end(),
  stalled: () => {},
};
const FAULTS = { ...HARMLESS, ...FATAL };
const faultOf = (key: string) => pick([...Object.keys(FAULTS), ...Object.keys(HARMLESS)], randomFor(key));
const shelfOf = (reader: string) => ({ books: [`${reader}-book-1`, `${reader}-book-2`] });

function startFaultyUpstream() {
  return startUpstream(({ tool, message, headers }, response) => {
    const resumed = headers["last-event-id"];
    if (resumed) return startEvents(response).end(event(decodeURIComponent(String(resumed))));
    if (!tool) return false;
    const { reader, id } = message.params.arguments;
    const answer = answerText(message.id, reader ? shelfOf(reader) : { title: `About ${id}` });
    FAULTS[faultOf(reader ?? id)](response, answer, randomFor(`point ${reader ?? id}`));
    return true;
  });
}

function expectOwnResult(answer: any, reader: string): void {
  expect(valueIn(answer)).toEqual(shelfOf(reader));
  const lookups = anyFence(answer.result.content[1]?.text ?? "")
    .split(/\n(?=get_book)/)
    .slice(1);
  const possible = shelfOf(reader).books.map((id) => `get_book {"id":"${id}"}:\n${fenced(`{"title":"About ${id}"}`)}`);
  expect(possible).toEqual(expect.arrayContaining(lookups));
}

function expectNoAnswerTwice(host: Host): void {
  const ids = host.messages.map(({ id }) => id).filter(Boolean);
  expect(ids).toEqual([...new Set(ids)]);
}

function breakDisk(logs: string): void {
  renameSync(logs, `${logs}.gone`);
  writeFileSync(logs, "");
}

const CASES = ["stdio", "HTTP"].flatMap((side) => ERAS.map((revision) => ({ side, revision })));

test.each(CASES)(
  "a faulty HTTP server loses, changes, doubles and crosses nothing: $side, $revision",
  async ({ side, revision }) => {
    const upstream = await startFaultyUpstream();
    const args = [...(await servingFlags(300)), "--record", scratch(), "--upstream", upstream.url];
    const url = side === "HTTP" ? (await listeningProxy(args)).url : undefined;

    async function callOnce(host: Host, reader: string) {
      const fault = faultOf(reader);
      const call = host.message("tools/call", {
        name: "find_shelf",
        arguments: { reader },
        _meta: { threadId: reader },
      });
      const answer = host.answerTo(call.id);
      const stream = host instanceof HttpHost ? host.post(call) : void host.send(call);
      if (fault === "stalled") {
        await eventually(() => expect(sentFor(reader)).toHaveLength(1));
        if (stream && revision === STATELESS) stream.hangUp();
        else host.send(cancellation(call.id));
        await eventually(() => expect(sentFor(reader)[0].closed).toBe(true));
      } else if (stream && randomFor(`host ${reader}`)() < 0.15) {
        setTimeout(stream.hangUp, 20 * randomFor(`when ${reader}`)());
      } else if (fault in FATAL || (fault === "resumable" && revision === STATELESS)) {
        expect((await answer).error?.message, fault).toContain("failed: ");
      } else {
        expectOwnResult(await answer, reader);
      }
    }
    const sentFor = (reader: string) =>
      upstream.calls("find_shelf").filter(({ message }) => message.params.arguments.reader === reader);

    const hosts = Array.from({ length: HOSTS }, () =>
      url ? new HttpHost(url, revision) : new StdioHost(args, revision),
    );
    await Promise.all(
      hosts.map(async (host, h) => {
        await host.open();
        const readers = Array.from({ length: CALLS }, (_, n) => `ré${h}x${n}`);
        while (readers.length > 0) await Promise.all(readers.splice(0, 5).map((reader) => callOnce(host, reader)));
      }),
    );
    hosts.forEach(expectNoAnswerTwice);
    const sent = upstream.calls("find_shelf").map(({ message }) => message.params.arguments.reader);
    expect(sent).toEqual([...new Set(sent)]);
    expect(upstream.calls("get_book").length).toBeGreaterThan(0);
  },
);

test.each(ERAS)(
  "under --listen, children that are killed and a disk that fails cost no answer: %s",
  async (revision) => {
    const logs = join(scratch(), "logs");
    const proxy = await listeningProxy([...(await servingFlags()), "--record", logs, ...PLAIN_COMMAND]);
    let results = 0;
    for (let round = 0; round < 6; round++) {
      const random = randomFor(`round ${round}`);
      const host = await new HttpHost(proxy.url, revision).open();
      const pid = await eventually(async () => valueIn(await host.call("state")).pid ?? expect.fail());
      const killAt = Math.floor(random() * CALLS);
      const calls = [];
      for (let n = 0; n < CALLS; n++) {
        if (n === killAt) {
          const doomed = host.call("find_shelf", { held: true }, { progressToken: "at work" });
          calls.push(doomed.then(({ error }) => expect(error?.message).toContain("SIGKILL")));
          await eventually(() => expect(host.lines.join()).toContain("at work"));
          process.kill(pid, "SIGKILL");
        }
        const reader = `r${round}x${n}`;
        const answer = host.call("find_shelf", { reader });
        calls.push(
          answer.then((settled) => {
            if (settled.error) return;
            expectOwnResult(settled, reader);
            results++;
          }),
        );
        if (random() < 0.5) await answer;
      }
      await Promise.all(calls);
      expectNoAnswerTwice(host);
      if (round === 2) await eventually(() => breakDisk(logs));
    }
    expect(results).toBeGreaterThan(0);
    expect(await proxy.stop()).toBe(0);
    expect(proxy.stderr()).toContain(logs);
    expect(proxy.stderr()).not.toMatch(/^\s+at /m);
  },
);
