import { existsSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { applicationsFolder, isBasicVariable } from "./conventions.ts";
import type { Host } from "./host.ts";

export const claudeDesktop: Host = {
  id: "claude-desktop",
  title: "Claude Desktop",
  clientName: "claude-ai",
  syntax: "json",
  userConfig,
  serversKey: "mcpServers",
  passes: isBasicVariable,
  reload: "Quit Claude Desktop and open it again.",
};

/** An MSIX install on Windows reads its own copy of the roaming folder, and the usual file while that has none. */
function userConfig(): string {
  const fileIn = (folder: string) => join(folder, "Claude", "claude_desktop_config.json");
  const packages = join(process.env.LOCALAPPDATA ?? "", "Packages");
  const names = process.platform === "win32" && existsSync(packages) ? readdirSync(packages) : [];
  const own = names
    .filter((name) => name.startsWith("Claude_"))
    .map((name) => fileIn(join(packages, name, "LocalCache", "Roaming")));
  const usual = fileIn(applicationsFolder());
  return [...own, usual].find(existsSync) ?? own[0] ?? usual;
}
