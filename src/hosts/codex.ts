import { homedir } from "node:os";
import { join } from "node:path";
import { isBasicVariable } from "./conventions.ts";
import type { Host } from "./host.ts";

const codexHome = () => process.env.CODEX_HOME || join(homedir(), ".codex");
const hooksFile = () => join(codexHome(), "hooks.json");

export const codex: Host = {
  id: "codex",
  title: "Codex",
  clientName: "codex-mcp-client",
  results: {
    budget: { size: 11_000, unit: "bytes", shows: "structure" },
    client: /^codex/i,
    metaKey: "x-codex-turn-metadata",
  },
  syntax: "toml",
  userConfig: () => join(codexHome(), "config.toml"),
  projectConfig: join(".codex", "config.toml"),
  serversKey: "mcp_servers",
  remote: {
    url: ["url"],
    headers: "http_headers",
    headerVariables: "env_http_headers",
    bearerVariable: "bearer_token_env_var",
    signIn: ["scopes", "oauth", "oauth_resource", "auth", "http_headers_helper"],
  },
  toolFilters: { only: "enabled_tools", except: "disabled_tools" },
  forwarding: { listKey: "env_vars" },
  passes: (name) => isBasicVariable(name) || /^(?:LANG|LC_ALL|TMPDIR|TZ)$/.test(name),
  discovers: true,
  reload: "Start a new Codex session.",
  caveat: "in code mode, which most of Codex's models use, the model sees only what its script prints",
  hooks: {
    file: hooksFile,
    sessionField: "session_id",
    events: {
      UserPromptSubmit: { kind: "said", role: "user", field: "prompt" },
      PreToolUse: { kind: "call", matcher: "mcp__.*" },
      Stop: { kind: "said", role: "assistant", field: "last_assistant_message" },
      SubagentStop: { kind: "said", role: "assistant", field: "last_assistant_message" },
    },
    timeoutUnitsPerSecond: 1,
    trustPath([, event, group, , index]) {
      const snakeCase = String(event)
        .replace(/\B[A-Z]/g, "_$&")
        .toLowerCase();
      return ["hooks", "state", [hooksFile(), snakeCase, group, index].join(":"), "trusted_hash"];
    },
    activate: "Start Codex, type /hooks and trust the new hooks: until then it skips them without a word.",
  },
};
