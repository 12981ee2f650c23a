// What several hosts do alike.
import { homedir } from "node:os";
import { basename, join, sep } from "node:path";
import type { Surroundings } from "./host.ts";

/** Where desktop applications keep their settings. */
export function applicationsFolder(): string {
  if (process.platform === "win32") return process.env.APPDATA || join(homedir(), "AppData", "Roaming");
  if (process.platform === "darwin") return join(homedir(), "Library", "Application Support");
  return process.env.XDG_CONFIG_HOME || join(homedir(), ".config");
}

/** The variables that the MCP SDKs give a server by default. */
export function isBasicVariable(name: string): boolean {
  return process.platform === "win32"
    ? /^(?:PATH|(?:LOCAL)?APPDATA|HOME(?:DRIVE|PATH)|SYSTEM(?:DRIVE|ROOT)|TEMP|USER(?:NAME|PROFILE))$/i.test(name)
    : /^(?:HOME|LOGNAME|PATH|SHELL|TERM|USER)$/.test(name);
}

/** The placeholders of VS Code and the editors made from it. */
export const editorPlaceholders = {
  forwarding: { reference: (name: string) => `\${env:${name}}` },
  expand(text: string, { env, project }: Surroundings): string {
    const known = new Map([
      ["workspaceFolder", project],
      ["workspaceFolderBasename", basename(project)],
      ["userHome", homedir()],
      ["pathSeparator", sep],
      ["/", sep],
    ]);
    return text.replace(/\$\{([^}]+)\}/g, (whole, name: string) =>
      name.startsWith("env:") ? (env[name.slice("env:".length)] ?? "") : (known.get(name) ?? whole),
    );
  },
};

/** The placeholders `${NAME}` and `${NAME:-default}`. */
export const shellPlaceholders = {
  forwarding: { reference: (name: string) => `\${${name}}` },
  expand: (text: string, { env }: Surroundings): string =>
    text.replace(
      /\$\{(\w+)(?::-([^}]*))?\}/g,
      (whole, name: string, fallback?: string) => env[name] ?? fallback ?? whole,
    ),
};
