import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, openSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test, vi } from "vitest";
import { isRunning } from "../../src/storage/files/lock.ts";
import { STRETTO, scratch, stretto } from "../support/programs.ts";
import { SMALL_SERVER, TOUR, TOUR_TIMEOUT_MS, workplace } from "./support/workplace.ts";

const STEERING = /[^\P{Cc}\t\n]|[\u202a-\u202e\u2066-\u2069]/u;

test("no command passes on a control code from a tool's name, a field, a message or a config", {
  timeout: TOUR_TIMEOUT_MS,
}, async () => {
  // These are not escaped in JSON, so they can be put into a file's text at any depth of quoting.
  const codes = "\u009b2J\u202e";
  const { run, close } = await workplace((text) => text.replace(/get_loan|loans|renew|\/no\/such/g, `$&${codes}`));
  const spelledBy = new Set<string>();
  for (const [line] of TOUR) {
    const { stdout, stderr } = await run(line);
    expect(stdout + stderr, String(line)).not.toMatch(STEERING);
    if (stdout.includes("\\u009b2J\\u202e")) spelledBy.add(String(line).split(" ")[0]);
  }
  await close();
  expect([...spelledBy]).toEqual(
    expect.arrayContaining(["phase0", "learn", "flow-show", "promote", "audit", "confirm"]),
  );
});

test.each([
  [["\x1b]0;title\x07"]],
  [["learn", "\x1b[2J"]],
  [["completion", "\x1b[2J"]],
  [["init", "--host", "codex", "--domain", "a\u009b", "--", "node", "\u202e"]],
  [["tools", "--", process.execPath, "-e", String.raw`console.error("bye\x1b[2J")`]],
])("nor from an argument or a server's stderr: %j", async (args) => {
  const { stdout, stderr } = await stretto(args);
  expect(stdout + stderr).toMatch(/\\u00[19]b/);
  expect(stdout + stderr).not.toMatch(STEERING);
});

test("with stdout and stderr closed, a change is still made whole and the exit code stands", async () => {
  const { home, env, close } = await workplace();
  const unheard = async (...args: string[]) => {
    const child = spawn(process.execPath, [STRETTO, ...args], { cwd: home, env: { ...process.env, ...env } });
    child.stdout.destroy();
    child.stderr.destroy();
    return (await once(child, "exit"))[0];
  };
  expect(await unheard("--help")).toBe(0);
  expect(await unheard("wrap", "--yes")).toBe(0);
  expect(readFileSync(join(home, ".cursor/mcp.json"), "utf8")).toContain("stretto-proxy");
  expect(await unheard("doctor", "odd")).toBe(1);
  expect(await unheard("learn", "absent")).toBe(2);
  await close();
});

test("a server's name that is mistyped, or stands where a file should, gets the right command", async () => {
  const { run, close } = await workplace();
  expect((await run("learn shp")).stderr).toContain("Did you mean shop?");
  expect((await run("flow-show shp")).stderr).toContain("Did you mean shop?");
  expect((await run("wrap --flow shop")).stderr).toContain("put it first: stretto wrap shop --flow");
  await close();
});

test.runIf(existsSync("/dev/full"))("a report that cannot be written is an error", async () => {
  const child = spawn(process.execPath, [STRETTO, "status"], { stdio: ["ignore", openSync("/dev/full", "w"), "pipe"] });
  const [said, [status]] = await Promise.all([child.stderr?.toArray(), once(child, "exit")]);
  expect([status, String(said)]).toEqual([2, "stretto: cannot write the output: the disk is full\n"]);
});

test("Ctrl-C gives 130, and ends a server that would not go by itself", async () => {
  const file = join(scratch(), "pid");
  const server = "fs.writeFileSync(process.argv[1], String(process.pid)); setTimeout(() => {}, 120_000)";
  const child = spawn(process.execPath, [STRETTO, "tools", "--", process.execPath, "-e", server, file]);
  const pid = await vi.waitUntil(() => existsSync(file) && Number(readFileSync(file, "utf8")), 60_000);
  child.kill("SIGINT");
  expect((await once(child, "exit"))[0]).toBe(130);
  await vi.waitUntil(() => !isRunning(pid), 30_000);
});

test("a credential's flag is refused without --upstream, as the proxy refuses it", async () => {
  const { status, stderr } = await stretto(["tools", "--upstream-bearer", "KEY", "--", process.execPath, SMALL_SERVER]);
  expect([status, stderr]).toEqual([2, expect.stringContaining("--upstream-bearer does nothing without --upstream")]);
});

test("init names the variable of a bearer token", async () => {
  const line = "init --host codex --domain a --upstream http://127.0.0.1:1/mcp --upstream-bearer SHOP_TOKEN";
  const { stdout } = await stretto(line.split(" "));
  expect(stdout).toMatch(/"--upstream-bearer",\s*"SHOP_TOKEN"[\s\S]*env_vars = \[\s*"SHOP_TOKEN"/);
});
