import { statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterEach, beforeEach, expect, test, vi } from "vitest";
import { FAULTS, filesUnder, KEY, type StandIn, sha256, startStandIn } from "../../../../test/oracle/stand-in.ts";
import { scratch } from "../../../../test/support/programs.ts";
import { likeliestOption } from "./answer.ts";
import { AnswerCache } from "./cache.ts";
import { Oracle } from "./oracle.ts";

const QUERY = { state: { secret: "state-text", extra: 1 }, questions: { q: { type: "noul", instructions: "?" } } };

let service: StandIn;
let folder: string;
beforeEach(async () => {
  service = await startStandIn();
  folder = join(scratch(), "cache");
  for (const [name, value] of Object.entries(service.env)) vi.stubEnv(name, value);
});
afterEach(() => service.close());

function ask({ query = QUERY, signal = new AbortController().signal, ...options }: any = {}) {
  const cache = new AnswerCache(folder, console.warn);
  const oracle = new Oracle({ kind: "jev", cache, omit: [], warn: () => {}, ...options });
  return oracle.ask(oracle.prepare(query), signal);
}

test.each([0, 0.37, 1])(
  "an answer of %s is cached privately under its request's hash, without the state",
  async (p) => {
    service.behaviour.mind = () => p;
    expect(await ask()).toMatchObject({ cached: false, response: { answers: { q: { noul: p } } } });
    expect(await ask({ kind: "replay" })).toMatchObject({ cached: true, response: { answers: { q: { noul: p } } } });
    expect(service.requests()).toEqual([{ model: "jev-latest", ...QUERY }]);
    const key = sha256(service.bodies[0]);
    const name = join(key.slice(0, 2), `${key}.json`);
    expect([...filesUnder(folder).keys()]).toEqual([name]);
    expect(Object.keys(JSON.parse(filesUnder(folder).get(name)))).toEqual([
      "stretto_answer",
      "model",
      "answers",
      "usage",
    ]);
    expect(statSync(join(folder, name)).mode & 0o777).toBe(0o600);
    expect(statSync(folder).mode & 0o777).toBe(0o700);
  },
);

test.each(FAULTS)("%s is a failure in our own words, and is not cached", async (_, intercept, words) => {
  service.behaviour.intercept = intercept;
  const reply = await ask();
  expect(reply.failure.cause).toMatch(words);
  expect(JSON.stringify(reply)).not.toMatch(new RegExp(`${KEY}|state-text`));
  expect(filesUnder(folder).size).toBe(0);
});

test.each([
  ["out of range", { noul: 1.5 }],
  ["not a number", { noul: "0.5" }],
  ["of another kind", { type: "choice", choice: "a", probabilities: { a: 1 } }],
])("an answer that is %s is no answer", async (_, q) => {
  service.behaviour.intercept = (response) => response.end(JSON.stringify({ model: "m", answers: { q } }));
  expect((await ask()).failure.kind).toBe("bad-answer");
});

test("a 429 is tried again", async () => {
  service.behaviour.intercept = (response, _, count) =>
    count === 1 && response.writeHead(429, { "retry-after": "0" }).end();
  expect((await ask()).cached).toBe(false);
  expect(service.bodies).toHaveLength(2);
});

test.each([
  ["a hang", () => {}],
  ["a hang within the body", (response) => response.writeHead(200).write("{")],
  ["a long Retry-After", (response) => response.writeHead(429, { "retry-after": "50" }).end()],
])("the deadline cuts %s short", async (_, stall) => {
  const deadline = new AbortController();
  service.behaviour.intercept = (response) => {
    stall(response);
    return setTimeout(() => deadline.abort(), 50);
  };
  expect((await ask({ signal: deadline.signal })).failure.kind).toBe("too-slow");
  expect(service.bodies).toHaveLength(1);
  expect(filesUnder(folder).size).toBe(0);
});

test("a redirect is not followed", async () => {
  const elsewhere = await startStandIn();
  const location = `${elsewhere.env.TYPESAFE_BASE_URL}/v1/systemone`;
  service.behaviour.intercept = (response) => response.writeHead(307, { location }).end();
  expect((await ask()).failure.cause).toMatch(/HTTP 307/);
  await elsewhere.close();
});

test.each(["", "{", "null", '{"stretto_answer":1,"model":"m","answers":{}}', '{"stretto_answer":0}'])(
  "the cache file %j is a miss, and is replaced",
  async (damage) => {
    await ask();
    writeFileSync(join(folder, [...filesUnder(folder).keys()][0]), damage);
    expect((await ask({ kind: "replay" })).failure.kind).toBe("not-cached");
    expect((await ask()).cached).toBe(false);
    expect((await ask()).cached).toBe(true);
  },
);

test("without a key nothing is sent, and the cache still answers", async () => {
  await ask();
  vi.stubEnv("TYPESAFE_API_KEY", " ");
  expect((await ask()).cached).toBe(true);
  expect((await ask({ omit: ["extra"] })).failure.kind).toBe("no-key");
  expect(service.bodies).toHaveLength(1);
});

test("a cache that cannot be written costs no answer", async () => {
  writeFileSync(folder, "");
  const warn = vi.fn();
  expect((await ask({ warn })).cached).toBe(false);
  expect(warn).toHaveBeenCalledExactlyOnceWith(expect.stringContaining("not being cached"));
});

test("omitted fields are not sent, and the model comes from the environment", async () => {
  vi.stubEnv("TYPESAFE_DEFAULT_MODEL", "jev-0");
  await ask({ omit: ["secret"] });
  expect(service.requests()).toEqual([{ model: "jev-0", state: { extra: 1 }, questions: QUERY.questions }]);
  vi.stubEnv("TYPESAFE_DEFAULT_MODEL", "");
});

test("the likeliest option counts, not the one that the service names", async () => {
  service.behaviour.mind = () => ({ a: 0.2, b: 0.8 });
  const query = { state: null, questions: { q: { type: "choice", criteria: { a: null, b: null } } } };
  expect(likeliestOption((await ask({ query })).response.answers, "q")).toBe("b");
});
