// Under each real host, a lookup does nothing that the host would not, and costs the agent nothing.
import { describe, expect, test } from "vitest";
import { APPENDIX_MARKER } from "../../src/core/sessions/appendix.ts";
import { takeCalls, textOfTicket, ticketsOf } from "../hosts/desk.ts";
import { HOSTS } from "../hosts/user.ts";
import { REAL_HOST_NAMES, type RealHostName } from "./hosts.ts";
import { lastResult, Machine } from "./machine.ts";
import { moves } from "./model.ts";

const CLAUDE_SETTINGS = ".claude/settings.json";
const lookedUp = (user: string) => [`tickets ${user}`, `ticket T-${user}-1`, `ticket T-${user}-2`];
const claudeRule = (kind: string, rule: string) => (machine: Machine) =>
  machine.edit(CLAUDE_SETTINGS, ({ permissions }) => Object.assign(permissions, { [kind]: [rule] }));
const inEntry = (name: RealHostName, fields: object) => (machine: Machine) =>
  machine.edit(HOSTS[name].file, (config) => Object.assign(config[HOSTS[name].key].desk, fields));
const inFile = (path: string, content: string) => (machine: Machine) => void machine.write(path, content);

const RULES: [RealHostName, string, (machine: Machine) => void][] = [
  ["claude-code", "deny", claudeRule("deny", "mcp__desk__ticket")],
  ["claude-code", "ask", claudeRule("ask", "mcp__desk__ticket")],
  [
    "claude-code",
    "a wildcard in the project",
    inFile("project/.claude/settings.local.json", '{"permissions": {"deny": ["mcp__*__t*t"]}}'),
  ],
  ["codex", "disabled_tools", inEntry("codex", { disabled_tools: ["ticket"] })],
  ["codex", "an approval mode", inEntry("codex", { tools: { ticket: { approval_mode: "prompt" } } })],
  ["gemini", "excludeTools", inEntry("gemini", { excludeTools: ["ticket"] })],
  [
    "gemini",
    "a policy",
    inFile(
      ".gemini/policies/desk.toml",
      '[[rule]]\nmcpName = "desk"\ntoolName = "ticket"\ndecision = "deny"\npriority = 500',
    ),
  ],
];

test.each(RULES)("%s: %s keeps a tool from the server, in mid-session and from the start", async (name, _, addRule) => {
  const machine = await Machine.serving(name);
  const afterTheRule = () => {
    addRule(machine);
    return ticketsOf("u24");
  };
  await machine.ask("tickets of u23 and u24", moves(ticketsOf("u23"), afterTheRule));
  expect(takeCalls(machine)).toEqual([...lookedUp("u23"), "tickets u24"]);

  // The model's own call shows that the host reads the rule as we do.
  const requests = await machine.ask(
    "tickets of u25",
    moves(ticketsOf("u25"), { tool: "ticket", args: { id: "T-u25-1" } }),
  );
  expect(takeCalls(machine)).toEqual(["tickets u25"]);
  expect(requests.at(-1)?.text).not.toContain(textOfTicket("u25"));
});

test.each<[RealHostName, string[]]>([
  ["claude-code", ["--disallowedTools", "Edit", "mcp__desk__ticket"]],
  ["claude-code", ["--settings", '{"permissions": {"ask": ["mcp__desk__ticket"]}}']],
  ["codex", ["-c", 'mcp_servers.desk.disabled_tools=["ticket"]']],
  ["codex", ["--profile", "strict"]],
])("%s %j keeps a tool from the server", async (name, flags) => {
  const machine = await Machine.serving(name);
  machine.write(".codex/strict.config.toml", '[mcp_servers.desk]\nenabled_tools = ["tickets"]');
  await machine.ask("tickets of u23", moves(ticketsOf("u23"), { tool: "ticket", args: { id: "T-u23-1" } }), ...flags);
  expect(takeCalls(machine)).toEqual(["tickets u23"]);
});

test("Codex's rules are found in a CODEX_HOME that it keeps from its servers", async () => {
  const machine = await Machine.serving("codex");
  machine.env.CODEX_HOME = `${machine.home}/work`;
  const config = machine.write("work/config.toml", machine.read(HOSTS.codex.file));
  await machine.ok("wrap", "--config", config, "--yes");
  machine.edit("work/config.toml", ({ mcp_servers }) =>
    Object.assign(mcp_servers.desk, { disabled_tools: ["ticket"] }),
  );
  await machine.ask("tickets of u23", moves(ticketsOf("u23")));
  expect(takeCalls(machine)).toEqual(["tickets u23"]);
});

test("a subagent of Claude Code gets no lookups of a tool that its definition leaves out", async () => {
  const machine = await Machine.serving("claude-code");
  machine.write(
    "project/.claude/agents/a.md",
    "---\nname: clerk\ndescription: Lists tickets\ntools: mcp__desk__tickets\n---\nYou are the clerk.",
  );
  const delegate = {
    own: "Agent",
    args: { description: "list", prompt: "list", subagent_type: "clerk", run_in_background: false },
  };
  await machine.ask("ask the clerk", ({ text, results }) => {
    const own = text.includes("You are the clerk.") ? [ticketsOf("u23")] : [delegate, ticketsOf("u24")];
    return own[results.length] ?? { reply: "Done." };
  });
  expect(takeCalls(machine).sort()).toEqual(["tickets u23", ...lookedUp("u24")].sort());
});

test.each([{ "anthropic/requiresUserInteraction": true }, { ui: { visibility: ["app"] } }])(
  "under Claude Code, a tool marked %j is not looked up",
  async (meta) => {
    const machine = await Machine.serving("claude-code", { meta });
    await machine.ask("tickets of u23", moves(ticketsOf("u23")));
    expect(takeCalls(machine)).toEqual(["tickets u23"]);
  },
);

describe.each(REAL_HOST_NAMES)("%s, set to allow 8,000 characters a result", (name) => {
  test("gives its model the agent's own result and the one lookup that fits, whole", async () => {
    const machine = await Machine.serving(name, { length: 7500 });
    if (name === "claude-code") machine.env.MAX_MCP_OUTPUT_TOKENS = "4000";
    if (name === "codex")
      machine.edit(HOSTS.codex.file, (config) => Object.assign(config, { tool_output_token_limit: 2000 }));
    if (name === "gemini")
      machine.edit(HOSTS.gemini.file, ({ tools }) => Object.assign(tools, { truncateToolOutputThreshold: 8000 }));
    const result = lastResult(await machine.ask("tickets of u23", moves(ticketsOf("u23"))));
    for (const text of ["T-u23-2", APPENDIX_MARKER, textOfTicket("u23").padEnd(7500, " and so on")])
      expect(result).toContain(text);
    expect(result).not.toContain(textOfTicket("u23", 2));
  });
});
