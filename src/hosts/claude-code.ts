import { homedir } from "node:os";
import { join } from "node:path";
import { shellPlaceholders } from "./conventions.ts";
import type { Host } from "./host.ts";

export const claudeCode: Host = {
  id: "claude-code",
  title: "Claude Code",
  clientName: "claude-code",
  results: {
    budget: { size: 30_000, unit: "characters", shows: "structure" },
    client: /^claude-code/i,
    metaKey: "claudecode/toolUseId",
  },
  syntax: "json",
  userConfig: () => join(process.env.CLAUDE_CONFIG_DIR || homedir(), ".claude.json"),
  projectConfig: ".mcp.json",
  serversKey: "mcpServers",
  projectsKey: "projects",
  namesType: true,
  remote: { url: ["url"], headers: "headers", signIn: ["oauth", "headersHelper"] },
  ...shellPlaceholders,
  passes: () => true,
  reload: "Start a new Claude Code session.",
  hooks: {
    file: () => join(process.env.CLAUDE_CONFIG_DIR || join(homedir(), ".claude"), "settings.json"),
    sessionField: "session_id",
    events: {
      UserPromptSubmit: { kind: "said", role: "user", field: "prompt" },
      PreToolUse: { kind: "call", matcher: "mcp__.*" },
      PostToolBatch: { kind: "turn" },
      Stop: { kind: "said", role: "assistant", field: "last_assistant_message" },
      SubagentStop: { kind: "said", role: "assistant", field: "last_assistant_message" },
    },
    timeoutUnitsPerSecond: 1,
    takesArguments: true,
    activate: "Start a new Claude Code session.",
  },
};
