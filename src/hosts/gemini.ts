import { homedir } from "node:os";
import { join } from "node:path";
import { shellPlaceholders } from "./conventions.ts";
import type { Host } from "./host.ts";

const settings = () => join(process.env.GEMINI_CLI_HOME || homedir(), ".gemini", "settings.json");

export const gemini: Host = {
  id: "gemini",
  title: "Gemini CLI",
  clientName: "gemini-cli-mcp-client",
  syntax: "json",
  userConfig: settings,
  projectConfig: join(".gemini", "settings.json"),
  serversKey: "mcpServers",
  remote: { url: ["httpUrl", "url"], headers: "headers", signIn: ["oauth", "authProviderType"] },
  toolFilters: { only: "includeTools", except: "excludeTools" },
  forwarding: shellPlaceholders.forwarding,
  expand: (text, surroundings) =>
    shellPlaceholders.expand(
      text.replace(/\$(\w+)/g, (whole, name: string) => surroundings.env[name] ?? whole),
      surroundings,
    ),
  passes: (name) => !/TOKEN|SECRET|PASSWORD|KEY|AUTH|CREDENTIAL/i.test(name),
  reload: "Start a new Gemini CLI session.",
  hooks: {
    file: settings,
    sessionField: "session_id",
    events: {
      BeforeAgent: { kind: "said", role: "user", field: "prompt" },
      BeforeModel: { kind: "turn" },
      BeforeTool: { kind: "call", matcher: "mcp_.*" },
      AfterAgent: { kind: "said", role: "assistant", field: "prompt_response" },
    },
    timeoutUnitsPerSecond: 1000,
    activate: "Start a new Gemini CLI session.",
  },
};
