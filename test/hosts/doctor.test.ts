import { appendFileSync, chmodSync } from "node:fs";
import { expect, test } from "vitest";
import { SMALL_SERVER, User } from "./user.ts";

const small = (...flags: string[]) => ({ command: process.execPath, args: [SMALL_SERVER, ...flags] });

/** The exit status, and what is not ok, as `subject check result: detail fix`. */
async function doctor(user: User): Promise<[number | null, string[]]> {
  const { status, stdout } = await user.run(["doctor", "--json"]);
  const lines = JSON.parse(stdout).sections.flatMap(({ subject, findings }: any) =>
    findings
      .filter(({ result }: any) => result !== "ok")
      .map(({ check, result, detail, fix }: any) => `${subject.split(" (")[0]} ${check} ${result}: ${detail} ${fix}`),
  );
  return [status, lines];
}

test("passes a sound setup without recording a session, and then finds open folders and moved hooks", async () => {
  const user = new User();
  user.configure("cursor", { a: small() });
  await user.ok("wrap", "--yes");
  await user.ok("hook", "install", "--host", "cursor", "--yes");
  expect([await doctor(user), user.logs("a")]).toEqual([[0, []], []]);

  chmodSync(user.data, 0o755);
  user.write(".cursor/hooks.json", user.read(".cursor/hooks.json").replaceAll(process.execPath, "/gone/node"));
  expect(await doctor(user)).toEqual([
    1,
    [
      expect.stringMatching(/^stretto folders failure.*chmod 700/),
      expect.stringMatching(/^Cursor hooks failure.*hook install/),
    ],
  ]);
});

test("gives each fault of a server with its fix", async () => {
  const user = new User();
  user.configure("claude-code", {
    absent: { command: "no-such-program" },
    unmarked: small("--unmarked"),
    strict: small("--composed-schema"),
    reachable: small("--stateless"),
  });
  user.configure("claude-desktop", { modern: small("--stateless") });
  await user.ok("wrap", "--yes");
  user.write(".cursor/mcp.json", "{");
  expect(await doctor(user)).toEqual([
    1,
    [
      /^stretto config failure.*line 1, column 2/,
      /^absent handshake failure.*no such program.*stretto unwrap absent/s,
      /^unmarked reads warning.*learn unmarked --reads/,
      /^strict delivery warning.*flow-delivery=unstructured/,
      /^modern handshake warning.*only MCP 2026-07-28/,
      /^Claude Code hooks warning.*hook install --host claude-code/,
    ].map((pattern) => expect.stringMatching(pattern)),
  ]);
});

test("says of Codex that its hooks need trust and that code mode can hide lookups", async () => {
  const user = new User();
  const config = user.configure("codex", { a: small() });
  await user.ok("wrap", "--yes");
  await user.ok("hook", "install", "--host", "codex", "--yes");
  const codeMode = expect.stringContaining("code mode");
  expect(await doctor(user)).toEqual([0, [codeMode, expect.stringContaining("/hooks and trust")]]);

  for (const event of [
    "user_prompt_submit",
    "pre_tool_use",
    "post_tool_use",
    "post_compact",
    "session_start",
    "stop",
    "subagent_stop",
  ]) {
    const key = JSON.stringify(`${config.replace("config.toml", "hooks.json")}:${event}:0:0`);
    appendFileSync(config, `\n[hooks.state.${key}]\ntrusted_hash = "h"\n`);
  }
  expect(await doctor(user)).toEqual([0, [codeMode]]);
});
