import { mkdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { beforeEach, describe, expect, test, vi } from "vitest";
import { User } from "../../test/hosts/user.ts";
import type { HostId } from "../hosts/host.ts";
import { HOSTS } from "../hosts/known.ts";
import { fits } from "../hosts/rules.ts";
import { HostRules } from "./host-rules.ts";
import { foldersUpFrom, type Place } from "./place.ts";

const TOOLS = ["tickets", "ticket", "get.note"].map((name) => ({ name, annotations: { readOnlyHint: true } }));
const ALL = TOOLS.map(({ name }) => name);
const CLAUDE = ".claude/settings.json";
const CODEX = ".codex/config.toml";
const GEMINI = ".gemini/settings.json";
const POLICY = ".gemini/policies/a.toml";

let user: User;
beforeEach(() => {
  user = new User();
  vi.stubEnv("HOME", user.home);
  return () => void vi.unstubAllEnvs();
});

function rulesOf(host: HostId, files: Record<string, unknown>, place: Partial<Place> = {}) {
  for (const [path, content] of Object.entries(files)) {
    user.write(path, typeof content === "string" || Buffer.isBuffer(content) ? content : JSON.stringify(content));
  }
  const env = {
    CLAUDE_CODE_MANAGED_SETTINGS_PATH: join(user.home, "managed"),
    GEMINI_CLI_SYSTEM_SETTINGS_PATH: join(user.home, "managed/settings.json"),
    ...place.env,
  };
  return new HostRules(HOSTS[host], {
    args: [],
    folders: [user.project],
    configs: [],
    servers: ["desk"],
    ...place,
    env,
  });
}
const heldBy = (rules: HostRules, agent?: string) =>
  TOOLS.filter((tool) => rules.current(agent).holdsBack(tool)).map(({ name }) => name);
const deny = (...deny: string[]) => ({ permissions: { deny } });
const codex = (lines: string) => `[mcp_servers.desk]\n${lines}`;
const policy = (...rules: string[]) => rules.map((rule) => `[[rule]]\n${rule.replaceAll("; ", "\n")}\n`).join("");

test.each<[HostId, string, unknown, string[]]>([
  ["claude-code", CLAUDE, deny("mcp__desk__ticket"), ["ticket"]],
  ["claude-code", CLAUDE, { permissions: { allow: ["mcp__desk__ticket"], ask: ["mcp__desk"] } }, ALL],
  ["claude-code", CLAUDE, deny("mcp__desk__*"), ALL],
  ["claude-code", CLAUDE, deny("*"), ALL],
  ["claude-code", CLAUDE, deny("mcp__*"), ALL],
  ["claude-code", CLAUDE, deny("mcp__*__tick*"), ["tickets", "ticket"]],
  ["claude-code", CLAUDE, deny("mcp__desk__get_note"), ["get.note"]],
  ["claude-code", CLAUDE, deny("mcp__desk__ticket(id:T-1)"), ["ticket"]],
  [
    "claude-code",
    CLAUDE,
    deny("mcp__des", "mcp__desk2", "mcp__shop__ticket", "mcp__shop__*", "ticket", "Bash(*)", "Read(./**)"),
    [],
  ],
  ["claude-code", "project/.claude/settings.json", deny("mcp__desk__ticket"), ["ticket"]],
  ["claude-code", "project/.claude/settings.local.json", deny("mcp__desk__ticket"), ["ticket"]],
  ["claude-code", "managed/managed-settings.json", deny("mcp__desk__ticket"), ["ticket"]],
  ["claude-code", "managed/managed-settings.d/10-desk.json", deny("mcp__desk__ticket"), ["ticket"]],
  ["claude-code", ".claude/remote-settings.json", deny("mcp__desk__ticket"), ["ticket"]],
  ["claude-code", "elsewhere/.claude/settings.json", deny("mcp__desk__ticket"), []],
  ["codex", CODEX, codex('disabled_tools = ["ticket"]'), ["ticket"]],
  ["codex", CODEX, codex("enabled_tools = []"), ALL],
  ["codex", `project/${CODEX}`, codex('enabled_tools = ["tickets"]'), ["ticket", "get.note"]],
  [
    "codex",
    CODEX,
    codex('default_tools_approval_mode = "prompt"\ntools.tickets.approval_mode = "approve"'),
    ["ticket", "get.note"],
  ],
  ["codex", CODEX, codex('default_tools_approval_mode = "writes"'), []],
  ["codex", CODEX, '[plugins."a@b".mcp_servers.desk]\ndisabled_tools = ["ticket"]', ["ticket"]],
  ["codex", CODEX, '[mcp_servers.shop]\ndisabled_tools = ["ticket"]', []],
  ["codex", ".codex/unused.config.toml", codex('disabled_tools = ["ticket"]'), []],
  [
    "gemini",
    GEMINI,
    { mcpServers: { desk: { includeTools: ["tickets(u1)", "ticket"], excludeTools: ["ticket"] } } },
    ["ticket", "get.note"],
  ],
  ["gemini", `project/${GEMINI}`, { tools: { exclude: ["mcp_desk_ticket", "get.note"] } }, ["ticket", "get.note"]],
  ["gemini", "managed/settings.json", { tools: { confirmationRequired: ["mcp_desk_*"] } }, ALL],
  [
    "gemini",
    "managed/system-defaults.json",
    { tools: { core: ["read_file", "mcp_desk_tickets"] } },
    ["ticket", "get.note"],
  ],
  ["gemini", ".gemini/extensions/a/gemini-extension.json", { excludeTools: ["ticket"] }, ["ticket"]],
  ["gemini", POLICY, policy('mcpName = "desk"; toolName = ["ticket"]; decision = "ask_user"'), ["ticket"]],
  ["gemini", POLICY, policy('mcpName = "desk"; decision = "deny"'), ALL],
  [
    "gemini",
    POLICY,
    policy('mcpName = "shop"; toolName = "*"; decision = "deny"', 'toolName = "run_shell_command"; decision = "deny"'),
    [],
  ],
  ["gemini", POLICY, policy('toolName = "mcp_*_ticket"; argsPattern = "T-1"; decision = "deny"'), ["ticket"]],
  ["gemini", POLICY, policy('toolName = "*"; toolAnnotations = { readOnlyHint = false }; decision = "deny"'), []],
  [
    "gemini",
    POLICY,
    policy(
      'toolName = "mcp_*"; decision = "deny"; priority = 5',
      'mcpName = "desk"; toolName = "tickets"; decision = "allow"; priority = 6',
      'toolName = "mcp_desk_ticket"; decision = "allow"; priority = 6; modes = ["yolo"]',
      'toolName = "mcp_desk_get.note"; decision = "allow"; priority = 5',
    ),
    ["ticket", "get.note"],
  ],
  [
    "gemini",
    ".gemini/extensions/a/policies/a.toml",
    policy('toolName = "*"; decision = "deny"', 'toolName = "*"; decision = "allow"; priority = 9'),
    ALL,
  ],
  ["cursor", ".cursor/cli-config.json", deny("Shell(*)", "Mcp(desk:ticket)", "Mcp(shop:*)"), ["ticket"]],
  ["cursor", "project/.cursor/cli.json", deny("Mcp(*:*)"), ALL],
  [
    "vscode",
    "project/.vscode/settings.json",
    { "chat.tools.eligibleForAutoApproval": { ticket: false, tickets: true } },
    ["ticket"],
  ],
])("%s: %s with %j holds back %j", (host, path, content, expected) => {
  const rules = rulesOf(host, { [path]: content });
  expect([heldBy(rules), rules.current().problem]).toEqual([expected, undefined]);
});

test("rules are found where a host's command line or its settings point", () => {
  const held = (host: HostId, files: Record<string, unknown>, args?: string[]) =>
    heldBy(rulesOf(host, files, { args }));
  expect(
    held("claude-code", { "project/s.json": deny("mcp__desk__ticket") }, ["claude", "--settings", "s.json"]),
  ).toEqual(["ticket"]);
  expect(held("claude-code", {}, ["--disallowed-tools=Bash(git *),mcp__desk__ticket", "-p", "mcp__desk"])).toEqual([
    "ticket",
  ]);
  expect(held("codex", {}, ["-c", "mcp_servers.desk.tools.ticket.approval_mode=prompt", "-c", "model=o 3"])).toEqual([
    "ticket",
  ]);
  expect(held("codex", { ".codex/any.config.toml": codex('disabled_tools = ["ticket"]') }, undefined)).toEqual([
    "ticket",
  ]);
  const own = policy('toolName = "mcp_desk_ticket"; decision = "deny"');
  expect(held("gemini", { "own.toml": own }, ["--policy", join(user.home, "own.toml")])).toEqual(["ticket"]);
  expect(held("gemini", { [GEMINI]: { policyPaths: ["~/own.toml"] } }, [])).toEqual(["ticket"]);
});

test.each<[HostId, string, unknown]>([
  ["claude-code", CLAUDE, deny("mcp__plugin_a_help__ticket", "mcp__shop", "mcp__shop__*")],
  ["gemini", POLICY, policy('toolName = "mcp_help_ticket"; decision = "deny"', 'mcpName = "shop"; decision = "deny"')],
  ["cursor", ".cursor/cli-config.json", deny("Mcp(help:ticket)", "Mcp(shop:*)")],
])("%s: a server whose name is not known is bound by each rule that names one of its tools", (host, path, content) => {
  expect(heldBy(rulesOf(host, { [path]: content }, { servers: [undefined] }))).toEqual(["ticket"]);
});

test("a subagent's own definition binds it, and no other", () => {
  const claude = rulesOf("claude-code", {
    ".claude/agents/a.md":
      "---\r\nname: clerk\r\ndescription: not: YAML\r\ntools:\r\n  - Read\r\n  - mcp__desk__tickets # only\r\nmodel: a\r\n---\r\ntools: *",
    "project/.claude/agents/team/b.md": '---\nname: "helper"\ndisallowedTools: [Write, mcp__desk__ticket]\n---',
  });
  expect(["clerk", "helper", "other", undefined].map((agent) => heldBy(claude, agent))).toEqual([
    ["ticket", "get.note"],
    ["ticket"],
    [],
    [],
  ]);
  const roles = rulesOf("codex", { ".codex/agents/a.toml": `name = "clerk"\n${codex('disabled_tools = ["ticket"]')}` });
  expect([heldBy(roles, "clerk"), heldBy(roles)]).toEqual([["ticket"], []]);
});

test("a project's folders are those up to its repository's root, and a worktree's main checkout", () => {
  user.write("project/.git", `gitdir: ${user.home}/main/.git/worktrees/a\n`);
  expect(foldersUpFrom(join(user.project, "sub"))).toEqual([
    join(user.project, "sub"),
    user.project,
    join(user.home, "main"),
  ]);
  expect(foldersUpFrom(join(user.home, "loose"))).toEqual([join(user.home, "loose")]);
});

describe("files", () => {
  test("are read again when one changes, appears or goes, and only then", () => {
    const rules = rulesOf("claude-code", { [CLAUDE]: deny("mcp__desk__ticket") });
    expect(rules.current()).toBe(rules.current());
    user.write(CLAUDE, JSON.stringify(deny("mcp__desk__tickets")));
    expect(heldBy(rules)).toEqual(["tickets"]);
    const added = user.write("managed/managed-settings.d/a.json", JSON.stringify(deny("*")));
    expect(heldBy(rules)).toEqual(ALL);
    rmSync(added);
    expect(heldBy(rules)).toEqual(["tickets"]);
  });

  const json = '{\r\n// mine\r\n"permissions": {"deny": ["mcp__desk__ticket",]}}\r\n\r\n';
  test.each<[HostId, string, string | Buffer]>([
    ["claude-code", CLAUDE, `\uFEFF${json}`],
    ["claude-code", CLAUDE, Buffer.from(`\uFEFF${json}`, "utf16le")],
    ["codex", CODEX, '\uFEFF# mine\r\n[mcp_servers."desk"]\r\ndisabled_tools = [\r\n  "ticket", # secret\r\n]\r\n'],
  ])("of %s read as people save them (%#)", (host, path, content) => {
    expect(heldBy(rulesOf(host, { [path]: content, "project/.claude/settings.json": "" }))).toEqual(["ticket"]);
  });

  test.each<[HostId, string, string | undefined, string]>([
    ["claude-code", CLAUDE, '{\n"permissions": ', "line 2 is not JSON"],
    ["claude-code", CLAUDE, "[]", "it does not hold settings"],
    ["claude-code", CLAUDE, undefined, "it is not a plain file"],
    ["codex", CODEX, "a = 1\nb = ", "line 2 is not TOML"],
    ["gemini", POLICY, "[[rule", "line 1 is not TOML"],
  ])("of %s that cannot be read hold everything back until they are mended (%#)", (host, path, content, cause) => {
    const file = join(user.home, path);
    if (content === undefined) mkdirSync(file, { recursive: true });
    const rules = rulesOf(host, content === undefined ? {} : { [path]: content });
    expect([heldBy(rules), rules.current().problem]).toEqual([ALL, expect.stringContaining(`${file}: ${cause}`)]);
    rmSync(file, { recursive: true });
    expect(heldBy(rules)).toEqual([]);
  });
});

test.each<[HostId, Record<string, unknown>, number]>([
  ["claude-code", {}, Infinity],
  ["claude-code", { [CLAUDE]: { env: { MAX_MCP_OUTPUT_TOKENS: "4000" } } }, 8000],
  ["codex", { [CODEX]: "tool_output_token_limit = 1000" }, 3936],
  ["codex", { [CODEX]: codex("tools.tickets.output_token_limit = 500\ntools.ticket.output_token_limit = 1") }, 1936],
  ["gemini", { [GEMINI]: { tools: { truncateToolOutputThreshold: 5000 } } }, 5000],
  ["gemini", { [GEMINI]: { tools: { truncateToolOutputThreshold: 0 } } }, Infinity],
  ["vscode", { "project/.vscode/settings.json": { "chat.agent.largeToolResultsToDisk.thresholdBytes": 2048 } }, 2048],
])("%s with %j allows a result of %d", (host, files, size) => {
  expect(rulesOf(host, files).current().maxSize(TOOLS[0])).toBe(size);
});

test("Claude Code's size comes from its environment and from a tool's own mark too", () => {
  const { maxSize } = rulesOf("claude-code", {}, { env: { MAX_MCP_OUTPUT_TOKENS: "4000" } }).current();
  expect([maxSize(TOOLS[0]), maxSize({ name: "a", _meta: { "anthropic/maxResultSizeChars": 900 } })]).toEqual([
    8000, 900,
  ]);
});

test("a pattern matches as a regular expression with .* for each star would", () => {
  const text = (...letters: string[]) => fc.string({ unit: fc.constantFrom(...letters), maxLength: 6 });
  const property = fc.property(text("a", "b", "*"), text("a", "b"), (pattern, name) => {
    expect(fits(pattern, name)).toBe(new RegExp(`^${pattern.replaceAll("*", ".*")}$`).test(name));
  });
  fc.assert(property, { numRuns: 2000 });
});
