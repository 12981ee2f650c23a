import { homedir } from "node:os";
import { join } from "node:path";
import { editorPlaceholders } from "./conventions.ts";
import type { Host } from "./host.ts";

export const cursor: Host = {
  id: "cursor",
  title: "Cursor",
  clientName: "cursor-vscode",
  syntax: "jsonc",
  userConfig: () => join(homedir(), ".cursor", "mcp.json"),
  projectConfig: join(".cursor", "mcp.json"),
  serversKey: "mcpServers",
  remote: { url: ["url"], headers: "headers", signIn: ["auth"] },
  ...editorPlaceholders,
  passes: () => true,
  reload: "Restart Cursor.",
  hooks: {
    file: () => join(homedir(), ".cursor", "hooks.json"),
    sessionField: "conversation_id",
    events: {
      beforeSubmitPrompt: { kind: "said", role: "user", field: "prompt" },
      beforeMCPExecution: { kind: "call" },
      afterAgentResponse: { kind: "said", role: "assistant", field: "text" },
    },
    flat: true,
    timeoutUnitsPerSecond: 1,
    required: { version: 1 },
    activate: "Restart Cursor.",
  },
};
