import { spawn } from "node:child_process";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { PROXY, runNode, scratch } from "../support/programs.ts";
import { chainOf, delivered, flowFile, playLibrary, SILENCE, served } from "./support/library.ts";
import { Peer } from "./support/peer.ts";
import { isAlive, realRig, runProxy } from "./support/rig.ts";

const node = (script: string) => ["--", process.execPath, "-e", script];
const allGone = (pids: number[]) => vi.waitFor(() => expect(pids.filter(isAlive)).toEqual([]), { timeout: 60_000 });

/** Ignores the end of its input and SIGTERM, as do its two children, one of which leaves the process group. */
const STUBBORN = `
  const stay = "process.on('SIGTERM', () => {}); setInterval(() => {}, 1000);";
  eval(stay);
  const children = [false, process.platform === "linux"].map((detached) =>
    require("node:child_process").spawn(process.execPath, ["-e", stay + "console.log()"], { detached }));
  Promise.all(children.map((child) => require("node:events").once(child.stdout, "data"))).then(() =>
    console.log(JSON.stringify({ pids: [process.pid, ...children.map((child) => child.pid)] })));`;

test("the server's stderr, environment and exit status pass through", async () => {
  const script = "echo from $WHO >&2; exit 7";
  expect(await runNode(PROXY, ["--", "sh", "-c", script], { env: { WHO: "me" } })).toEqual({
    status: 7,
    stdout: "",
    stderr: "from me\n",
  });
});

test("a server that a signal ends gives 128 + n", async () => {
  expect(await runProxy(node("process.kill(process.pid, 'SIGKILL')")).status).toBe(137);
});

test("what a quick server wrote arrives, though it exits while the proxy is still loading", async () => {
  const { stdout } = await runNode(PROXY, ["--context", join(scratch(), "c"), "--", "sh", "-c", "printf last"]);
  expect(stdout).toBe("last");
});

test("a server that cannot start gives 125 and the reason, also as the answer to a request", async () => {
  const unrunnable = join(scratch(), "server");
  writeFileSync(unrunnable, "");
  for (const [program, reason] of [
    [`${unrunnable}-missing`, "no such program"],
    [unrunnable, "permission denied"],
  ]) {
    const { status, stdout, stderr } = await runNode(PROXY, ["--", program], {
      input: '{"id":1,"method":"initialize"}\n',
    });
    expect(status).toBe(125);
    expect(stderr).toMatch(new RegExp(`^stretto-proxy: cannot start the server .*${reason}\\. Check .*\n$`));
    expect(JSON.parse(stdout)).toMatchObject({ id: 1, error: { message: expect.stringContaining(reason) } });
  }
});

test("requests that are piped in are answered, and served, though the server is slow to start", async () => {
  const { host, server, status } = await realRig(["--flow", flowFile(), "--flow-deadline", "60000"]);
  host.send({ id: 1, method: "tools/call", params: { name: "get_member", arguments: { id: "m" } } });
  host.output.end();
  // Longer than a host that shuts its server down is kept waiting.
  await sleep(4000);
  await playLibrary({ host, server }, { opening: "none" });
  for (const message of server.messages) server.onMessage?.(message);
  expect(delivered(await host.answerTo(1))).toEqual(chainOf("m"));
  server.output.end();
  expect(await status).toBe(0);
});

test("an open subscription does not hold up the end of a session", async () => {
  vi.useFakeTimers({ toFake: ["setTimeout"] });
  onTestFinished(() => void vi.useRealTimers());
  const { host, session } = await served([], { answer: ({ id }) => (id === "open" ? SILENCE : undefined) });
  host.send({ id: "open", method: "subscriptions/listen" });
  host.output.end();
  await session.done;
  expect(host.messages.filter(({ id }) => id === "open")).toHaveLength(1);
});

describe("no process is left behind", () => {
  test.each([
    ["the host closes our stdin", ({ stdin }: any) => stdin.end()],
    ["we get SIGTERM", (child: any) => child.kill("SIGTERM")],
  ])("when %s", async (_, leave) => {
    const { child, status, stderr } = runProxy(node(STUBBORN));
    const { pids } = await new Peer(child.stdout, child.stdin).sees((message) => message.pids);
    leave(child);
    expect(await status).toBe(137);
    await allGone(pids);
    expect(stderr).toEqual([]);
  });

  test("when the host is killed while the server is not reading", async () => {
    const script = `
      const proxy = require("node:child_process").spawn(process.execPath, process.argv.slice(1), { stdio: ["pipe", "inherit", "inherit"] });
      proxy.stdin.write("x".repeat(8e6), () => {});
      console.log(JSON.stringify({ proxy: proxy.pid }));`;
    const host = spawn(process.execPath, ["-e", script, PROXY, ...node(STUBBORN)]);
    const watcher = new Peer(host.stdout, host.stdin);
    const [{ proxy }, { pids }] = await Promise.all([watcher.sees((m) => m.proxy), watcher.sees((m) => m.pids)]);
    host.kill("SIGKILL");
    await allGone([proxy, ...pids]);
  });

  test("when the proxy crashes", async () => {
    const crash = "data:text/javascript,process.on('SIGUSR2', () => { throw new Error('crash') })";
    const server = "console.log(JSON.stringify({ pid: process.pid })); setInterval(() => {}, 1000)";
    const { child } = runProxy(node(server), { nodeFlags: ["--import", crash] });
    const { pid } = await new Peer(child.stdout, child.stdin).sees((message) => message.pid);
    child.kill("SIGUSR2");
    await allGone([pid]);
  });

  test("when the host stops reading", async () => {
    const { child, status, stderr } = runProxy(
      node("setInterval(() => console.log(JSON.stringify({ pid: process.pid })), 5)"),
    );
    const { pid } = await new Peer(child.stdout, child.stdin).sees((message) => message.pid);
    child.stdout.destroy();
    await status;
    await allGone([pid]);
    expect(stderr).toEqual([]);
  });

  test("when the server exits and its child keeps the pipe open", async () => {
    const { status, stdout } = await runNode(PROXY, ["--", "sh", "-c", "sleep 600 & echo $!; exit 3"]);
    expect(status).toBe(3);
    await allGone([Number(stdout)]);
  });
});

test("bad usage exits 2 and starts nothing", async () => {
  expect(await runNode(PROXY, ["--recrod", "x", ...node("console.log(1)")])).toEqual({
    status: 2,
    stdout: "",
    stderr: "stretto-proxy: unknown option --recrod. Did you mean --record?\n",
  });
});

test("--help and --version answer on stdout, but are the server's own after --", async () => {
  expect((await runNode(PROXY, ["--help"])).stdout).toMatch(/^Usage: stretto-proxy[\s\S]*--flow-per-call N/);
  expect((await runNode(PROXY, ["--version"])).stdout).toMatch(/^\d+\.\d+\.\d+\n$/);
  expect((await runNode(PROXY, ["--", "sh", "-c", "echo $0", "--version"])).stdout).toBe("--version\n");
});
