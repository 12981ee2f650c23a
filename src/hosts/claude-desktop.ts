import { existsSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { applicationsFolder, isBasicVariable } from "./conventions.ts";
import type { Host } from "./host.ts";

export const claudeDesktop: Host = {
  id: "claude-desktop",
  title: "Claude Desktop",
  clientName: "claude-ai",
  syntax: "json",
  userConfig: () => join(packagedFolder() ?? applicationsFolder(), "Claude", "claude_desktop_config.json"),
  serversKey: "mcpServers",
  passes: isBasicVariable,
  reload: "Quit Claude Desktop and open it again.",
};

/** An MSIX install on Windows reads its own copy of the roaming folder. */
function packagedFolder(): string | undefined {
  const packages = join(process.env.LOCALAPPDATA ?? "", "Packages");
  if (process.platform !== "win32" || !existsSync(packages)) return undefined;
  const name = readdirSync(packages).find((entry) => entry.startsWith("Claude_"));
  return name && join(packages, name, "LocalCache", "Roaming");
}
