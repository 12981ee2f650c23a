import { homedir } from "node:os";
import { dirname, join } from "node:path";
import { applicationsFolder, editorPlaceholders } from "./conventions.ts";
import type { Host, HostSettings, RuleSource } from "./host.ts";
import { at, fits, keysOf, sizeOf } from "./rules.ts";

const ALWAYS_ASKS = "chat.tools.eligibleForAutoApproval";
const THRESHOLD = "chat.agent.largeToolResultsToDisk.thresholdBytes";

export const vscode: Host = {
  id: "vscode",
  title: "VS Code",
  clientName: "Visual Studio Code",
  calls: { client: /^(?:visual studio code|code - |vs ?code)/i, metaKey: "vscode.requestId" },
  budget: { size: 8000, unit: "bytes", shows: "structure" },
  settings,
  syntax: "jsonc",
  userConfig: () => join(applicationsFolder(), "Code", "User", "mcp.json"),
  projectConfig: join(".vscode", "mcp.json"),
  serversKey: "servers",
  namesType: true,
  remote: { url: ["url"], headers: "headers", signIn: ["oauth"] },
  confinement({ sandboxEnabled, dev }) {
    if (sandboxEnabled) return "runs it in a sandbox (sandboxEnabled), where the proxy could not keep logs";
    return Object(dev).debug ? "attaches a debugger to it (dev.debug), and would get the proxy instead" : undefined;
  },
  serverLists: {
    files: () => [join(applicationsFolder(), "Code", "User", "settings.json")],
    allow: "chat.mcp.allowedServers",
    deny: "chat.mcp.deniedServers",
    style: "any",
  },
  forwarding: editorPlaceholders.forwarding,
  expand: (text, surroundings) => editorPlaceholders.expand(text.replace(/^~(?=$|[/\\])/, homedir), surroundings),
  extendsPath: true,
  passes: () => true,
  reload: 'In VS Code, run "MCP: List Servers" and restart the server.',
};

/** The tools that are switched off in its picker are kept in a database. */
function settings({ server, folders, configs, read }: RuleSource): HostSettings {
  const beside = [vscode.userConfig(), ...configs].map(dirname);
  const files = [...beside, ...folders.map((folder) => join(folder, ".vscode"))].map((folder) =>
    join(folder, "settings.json"),
  );
  const layers = read(files, "jsonc");
  return {
    rules: layers.flatMap(({ origin, settings }) =>
      keysOf(at(settings, ALWAYS_ASKS))
        .filter((key) => at(settings, ALWAYS_ASKS, key) === false)
        // A server's prefix there is the name that it gives itself, which need not be its name in the config.
        .map((key) => ({
          origin,
          text: `${ALWAYS_ASKS} ${key}`,
          covers: ({ name }) => key.split("/").at(-1) === name || fits(key, `${server}/${name}`),
        })),
    ),
    sizes: () =>
      layers.flatMap(({ settings }) =>
        [THRESHOLD, `github.copilot.${THRESHOLD}`].map((key) => sizeOf(at(settings, key))),
      ),
  };
}
