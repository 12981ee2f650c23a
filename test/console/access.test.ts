// Who gets in.
import { once } from "node:events";
import { existsSync, mkdirSync, readdirSync, readFileSync, symlinkSync } from "node:fs";
import { createServer } from "node:net";
import { join } from "node:path";
import { Hono } from "hono";
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { refuseForeigners } from "../../src/apps/console/http/guard.ts";
import { ROOT, runNode, scratch } from "../support/programs.ts";
import { CONSOLE, type Running, startConsole } from "./support/console.ts";
import { logLines, put, visit, writeLog } from "./support/logs.ts";

/** Every route of the API, as its documentation lists them. */
const ROUTES = [
  ...readFileSync(join(ROOT, "docs/reference/console.md"), "utf8").matchAll(
    /`(GET|POST|PUT|PATCH|DELETE) \/api(\S+)`/g,
  ),
]
  .map(([, method, path]) => [method, path.replace(/\b[A-Z]+\b/g, "0")])
  .filter(([, path]) => path !== "/health");

let running: Running;
beforeAll(async () => {
  running = await startConsole();
  writeLog(running.home, "library/s", { calls: visit(1) });
});
afterAll(() => running.stop());

describe("the token", () => {
  test("is printed with a loopback address, and is new at each start", async () => {
    const other = await startConsole({ listen: [] });
    await other.stop();
    expect(other.address).toMatch(/^http:\/\/127\.0\.0\.1:\d+\/\?token=[0-9a-f]{64}$/);
    expect(other.token).not.toBe(running.token);
  });

  test("is needed by every route", async () => {
    expect(ROUTES.length).toBeGreaterThan(25);
    for (const [method, path] of [...ROUTES, ["GET", "/no-such-route"], ["GET", ""]]) {
      for (const headers of [{}, { authorization: "Bearer wrong" }, { cookie: `stretto_console_${running.port}=x` }]) {
        expect((await running.raw(method, `/api${path}`, headers)).status, `${method} ${path}`).toBe(401);
      }
    }
    expect((await running.raw("GET", `/api/sessions?token=${running.token}`)).status).toBe(401);
  });

  test("opens every documented route as a bearer, and none gives it out", async () => {
    for (const [method, path] of ROUTES) {
      const { status, text, headers } = await running.api(method, path, /^P/.test(method) ? {} : undefined);
      expect([200, 204, 400, 404], `${method} ${path}`).toContain(status);
      expect(text, `${method} ${path}`).not.toContain("no such route");
      expect(text + JSON.stringify(headers)).not.toContain(running.token);
    }
  });

  test("is not needed for health and the static files, which hold no data", async () => {
    expect((await running.raw("GET", "/api/health")).text).toBe('{"ok":true}');
    const shell = await running.raw("GET", "/");
    const script = await running.raw("GET", /\/assets\/[^"]+\.js/.exec(shell.text)?.[0]);
    expect([shell.status, script.status, shell.headers["set-cookie"]]).toEqual([200, 200, undefined]);
    expect(shell.text + script.text).not.toContain(running.token);
  });

  test("is traded for an HttpOnly, SameSite cookie, and leaves the address", async () => {
    const { status, headers } = await running.raw("GET", `/jobs?token=${running.token}&a=1`);
    expect([status, headers.location]).toEqual([303, "/jobs?a=1"]);
    const [cookie] = headers["set-cookie"];
    expect(cookie).toMatch(/HttpOnly; SameSite=Strict/);
    expect(cookie).not.toContain(running.token);
    expect((await running.raw("GET", "/api/sessions", { cookie: cookie.split(";")[0] })).status).toBe(200);
    expect((await running.raw("GET", "/?token=wrong")).headers["set-cookie"]).toBeUndefined();
    expect((await running.raw("GET", `//other.test/?token=${running.token}`)).headers.location).toBe("/other.test/");
  });
});

describe("another site", () => {
  const ask = async (path: string, headers: object) =>
    (await running.raw("GET", path, { authorization: `Bearer ${running.token}`, ...headers })).status;

  test.each(["other.test", "localhost.other.test", "127.0.0.1.other.test:80"])(
    "is refused by Host: %s",
    async (host) => {
      for (const path of ["/", "/api/health", "/api/sessions"]) expect(await ask(path, { host })).toBe(403);
    },
  );

  test.each(["https://other.test", "null", "http://127.0.0.1:1"])("is refused by Origin: %s", async (origin) => {
    expect(await ask("/api/sessions", { origin })).toBe(403);
  });

  test("is not the console's own page, by either of its names", async () => {
    const host = `localhost:${running.port}`;
    expect(await ask("/api/sessions", { origin: running.origin })).toBe(200);
    expect(await ask("/api/sessions", { host, origin: `http://${host}` })).toBe(200);
  });

  test.each([
    ["127.0.0.1", "192.0.2.7:80", false],
    ["127.0.0.1", "allowed.test", true],
    ["0.0.0.0", "192.0.2.7:80", true],
    ["0.0.0.0", "other.test", false],
  ])("with --listen %s, the Host %s gets in: %s", async (listenHost, host, getsIn) => {
    const app = new Hono().use(refuseForeigners(listenHost, ["Allowed.test"])).get("/", (c) => c.text("in"));
    app.onError((_, c) => c.text("out"));
    expect(await (await app.request("/", { headers: { host } })).text()).toBe(getsIn ? "in" : "out");
  });
});

test("pages come under a strict content security policy, and data is not cached", async () => {
  const policy = (await running.raw("GET", "/")).headers["content-security-policy"];
  expect(policy).toMatch(/default-src 'none'; script-src 'self';.*frame-ancestors 'none'/);
  expect(policy).not.toMatch(/unsafe|data:|http|\*/);
  const { headers } = await running.api("GET", "/sessions");
  expect(headers).toMatchObject({ "cache-control": "no-store", "x-content-type-options": "nosniff" });
});

describe("a file outside the data directory", () => {
  let inner: Running;
  let outside: string;
  beforeAll(async () => {
    outside = scratch();
    const home = join(outside, "home");
    const log = put(outside, "other/secret.jsonl", logLines("secret", { said: "private words", calls: visit(1) }));
    put(outside, "secret.flow.json", "private words");
    writeLog(home, "linked/own", { calls: visit(2) });
    for (const folder of ["flows", "console"]) mkdirSync(join(home, folder));
    symlinkSync(log, join(home, "logs/linked/secret.jsonl"));
    symlinkSync(log, join(home, "logs/linked/own.flow.jsonl"));
    symlinkSync(join(outside, "other"), join(home, "logs/other"));
    symlinkSync(join(outside, "other"), join(home, "console/trash"));
    symlinkSync(join(outside, "secret.flow.json"), join(home, "flows/secret.flow.json"));
    inner = await startConsole({ home });
  });
  afterAll(() => inner.stop());

  test("is not reached by a path", async () => {
    const ids = ["../../other/secret", "../../secret", join(outside, "other/secret.jsonl"), "..\\..\\secret"];
    for (const id of ids.flatMap((id) => [id, encodeURIComponent(id)])) {
      for (const section of ["sessions", "flows", "servers", "jobs", "trash"]) {
        for (const method of ["GET", "DELETE"])
          expect([400, 404]).toContain((await inner.api(method, `/${section}/${id}`)).status);
      }
      expect([400, 404]).toContain((await inner.raw("GET", `/assets/${id}`)).status);
    }
    const escapes = [
      ["/jobs", { kind: "learn", server: "../../other" }],
      ["/servers", { name: "s", command: ["s"], mode: "serve", flow: join(outside, "secret.flow.json") }],
    ] as const;
    for (const [path, body] of escapes) expect((await inner.api("POST", path, body)).status).toBe(404);
  });

  test("is not reached through a link", async () => {
    expect((await inner.get("/sessions")).sessions.map(({ id }) => id)).toEqual(["linked/own"]);
    expect((await inner.get("/sessions/own")).warnings).toEqual([]);
    expect((await inner.get("/flows")).flows).toEqual([]);
    const refused = [
      await inner.api("POST", "/jobs", { kind: "learn", server: "linked" }),
      await inner.api("POST", "/jobs", { kind: "redact", server: "other" }),
      await inner.api("DELETE", "/sessions/own"),
      await inner.api("DELETE", "/trash"),
    ];
    expect(refused.map(({ status }) => status)).toEqual([403, 403, 403, 403]);
    expect(readdirSync(join(outside, "other"))).toEqual(["secret.jsonl"]);
  });
});

test("--read-only turns every change off, and writes nothing", async () => {
  const home = join(scratch(), "absent");
  const viewer = await startConsole({ home, args: ["--read-only"] });
  onTestFinished(() => viewer.stop());
  for (const [method, path] of ROUTES) {
    const { status } = await viewer.api(method, path, /^P/.test(method) ? {} : undefined);
    expect(status === 403, `${method} ${path}`).toBe(method !== "GET");
  }
  expect(await viewer.stop()).toBe(0);
  expect(existsSync(home)).toBe(false);
});

test("a body that is too large, or not JSON, is refused", async () => {
  const post = (body: string) => running.raw("POST", "/api/jobs", { authorization: `Bearer ${running.token}` }, body);
  expect([(await post("{")).status, (await post(`"${"x".repeat(270_000)}"`)).status]).toEqual([400, 413]);
});

test("an address that is taken, or is none, is an error that says so", async () => {
  const taken = createServer().listen(0, "127.0.0.1");
  await once(taken, "listening");
  const inUse = await runNode(CONSOLE, ["--listen", `127.0.0.1:${(taken.address() as any).port}`]);
  taken.close();
  expect(inUse).toMatchObject({ status: 2, stdout: "", stderr: expect.stringContaining("the address is in use") });
  expect((await runNode(CONSOLE, ["--listen", "nowhere"])).stderr).toContain("it is not an address");
});
