import { join } from "node:path";
import { applicationsFolder, editorPlaceholders } from "./conventions.ts";
import type { Host } from "./host.ts";

export const vscode: Host = {
  id: "vscode",
  title: "VS Code",
  clientName: "Visual Studio Code",
  results: {
    budget: { size: 8000, unit: "bytes", shows: "structure" },
    client: /^(?:visual studio code|code - |vs ?code)/i,
    metaKey: "vscode.requestId",
  },
  syntax: "jsonc",
  userConfig: () => join(applicationsFolder(), "Code", "User", "mcp.json"),
  projectConfig: join(".vscode", "mcp.json"),
  serversKey: "servers",
  namesType: true,
  remote: { url: ["url"], headers: "headers", signIn: ["oauth"] },
  confinements: { sandboxEnabled: "runs it in a sandbox" },
  ...editorPlaceholders,
  passes: () => true,
  reload: 'In VS Code, run "MCP: List Servers" and restart the server.',
};
