import { execFile, spawn } from "node:child_process";
import { once } from "node:events";
import { cpSync, existsSync, readFileSync, realpathSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { promisify } from "node:util";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { describe, expect, inject, onTestFinished, test } from "vitest";
import manifest from "../../package.json" with { type: "json" };
import { shopData } from "../../src/apps/demo/shop-data.ts";
import { APPENDIX_MARKER } from "../../src/core/sessions/appendix.ts";
import { callOnce, SMALL_SERVER, User } from "../hosts/user.ts";
import { rejectingToolErrors } from "../support/calls.ts";
import { ROOT, runNode } from "../support/programs.ts";

const installed = inject("installed");

describe.each(["tarball", "git"] as const)("installed from %s", (source) => {
  const root = join(installed[source], "lib/node_modules/stretto");
  const user = new User();
  const env = { PATH: `${join(installed[source], "bin")}:${dirname(process.execPath)}`, HOME: user.home };
  const shell = { env, cwd: user.project };
  const run = async (program: string, ...args: string[]) => (await promisify(execFile)(program, args, shell)).stdout;

  test("it is a copy of its own, without the tools and peers of the tests", () => {
    expect(realpathSync(root)).toBe(root);
    const has = (name: string) => existsSync(join(root, "node_modules", name));
    expect(Object.keys(manifest.dependencies).filter((name) => !has(name))).toEqual([]);
    expect(Object.keys(manifest.devDependencies).filter(has)).toEqual([]);
  });

  test.each(Object.keys(manifest.bin))("%s is on the PATH", async (program) => {
    expect(await run(program, "--version")).toContain(manifest.version);
  });

  test("the demo runs, and the proxy serves the flow that it learned", async () => {
    expect(await run("stretto", "demo", "--keep", user.data)).toContain(APPENDIX_MARKER);
    const shop = ["node", join(root, "dist/stretto-demo-shop.js")];
    const args = ["--flow", join(user.data, "flows/shop.flow.json"), "--", ...shop];
    const client = rejectingToolErrors(new Client({ name: "test", version: "1" }));
    await client.connect(new StdioClientTransport({ command: "stretto-proxy", args, ...shell }));
    onTestFinished(() => client.close());
    await client.listTools();
    const { email, name } = shopData().customers[0];
    const { content }: any = await client.callTool({ name: "find_customer", arguments: { email } });
    expect(content.at(-1).text).toContain(name);
  });

  test("a host starts the proxy and the hook that it was given", async () => {
    user.configure("claude-code", { echo: { command: process.execPath, args: [SMALL_SERVER] } });
    await run("stretto", "wrap", "echo", "--yes");
    const entry = user.servers("claude-code").echo;
    expect(entry.args[0]).toBe(join(root, "dist/stretto-proxy.js"));
    await callOnce("claude-code", entry);
    expect(user.logs("echo")).toHaveLength(1);

    await run("stretto", "hook", "install", "--host", "claude-code");
    await user.fireHook(".claude/settings.json", {
      hook_event_name: "UserPromptSubmit",
      session_id: "s",
      prompt: "hi",
    });
    expect(JSON.parse(user.read(".stretto/context/s.jsonl"))).toMatchObject({ role: "user", content: "hi" });
  });

  test("the console serves its pages, reads sessions and runs a job", async () => {
    const child = spawn("stretto-console", ["--demo", "--listen", "127.0.0.1:0"], shell);
    const closed = once(child, "close");
    onTestFinished(async () => void (child.kill() && (await closed)));
    const address = new URL(String((await Promise.race([once(child.stdout, "data"), closed]))[0]));
    const headers = {
      authorization: `Bearer ${address.searchParams.get("token")}`,
      "content-type": "application/json",
    };
    async function ask(path: string, body?: object): Promise<Response> {
      const response = await fetch(address.origin + path, {
        headers,
        ...(body && { method: "POST", body: JSON.stringify(body) }),
      });
      expect(response.ok, path).toBe(true);
      return response;
    }
    const api = async (path: string, body?: object): Promise<any> => (await ask(`/api${path}`, body)).json();

    const assets = (await (await ask("/")).text()).match(/\/assets\/[^"]+/g) ?? [];
    expect(assets).toEqual(expect.arrayContaining([expect.stringMatching(/\.js$/), expect.stringMatching(/\.css$/)]));
    for (const asset of assets) await ask(asset);
    expect((await api("/sessions")).total).toBeGreaterThan(0);
    const { id } = await api("/jobs", { kind: "replay", server: "shop" });
    await expect.poll(async () => (await api(`/jobs/${id}`)).exitCode, { timeout: 120_000, interval: 250 }).toBe(0);
  });
});

test("a strict TypeScript program compiles against the tarball, with no other types at hand, and runs", async () => {
  const cwd = installed.project;
  const compilerOptions = { strict: true, module: "nodenext", target: "es2022", types: [] };
  writeFileSync(join(cwd, "tsconfig.json"), JSON.stringify({ compilerOptions, files: ["consumer.mts"] }));
  cpSync(join(ROOT, "test/install/consumer.mts"), join(cwd, "consumer.mts"));
  const compiled = await runNode(join(ROOT, "node_modules/typescript/bin/tsc"), [], { cwd });
  expect(compiled).toMatchObject({ status: 0, stdout: "" });
  expect(await runNode(join(cwd, "consumer.mjs"), [], { cwd })).toEqual({ status: 0, stdout: "1\n", stderr: "" });
});

test("the lock file ties no package to one registry", () => {
  expect(readFileSync(join(ROOT, "package-lock.json"), "utf8")).not.toContain('"resolved"');
});
