// The hook program loads every host's file, so they hold descriptions and import nothing heavy.

import type { HostBudget } from "../core/sessions/budget.ts";

export const HOST_IDS = ["claude-code", "claude-desktop", "cursor", "vscode", "codex", "gemini"] as const;
export type HostId = (typeof HOST_IDS)[number];

/** `json` may hold comments, and `jsonc` trailing commas too. */
export type SyntaxName = "json" | "jsonc" | "toml";

export type Environment = Record<string, string | undefined>;

/** What a config's placeholders can stand for. */
export interface Surroundings {
  env: Environment;
  /** The folder that the host is opened in. */
  project: string;
}

/** All that we know about one host. */
export interface Host {
  id: HostId;
  title: string;
  /** The name that it gives in `clientInfo`. */
  clientName: string;
  /** What it shows of one result, and how a call is known as its own: by `clientInfo`, or by a key in `_meta`. */
  results?: { budget: HostBudget; client: RegExp; metaKey: string };
  syntax: SyntaxName;
  /** The file that applies everywhere. */
  userConfig(): string;
  /** The file that applies in one project, from that project's folder. */
  projectConfig?: string;
  /** The key of the table of servers. */
  serversKey: string;
  /** The key of a table of projects, each of which has a table of servers. */
  projectsKey?: string;
  /** Whether an entry names its transport in `type`. */
  namesType?: boolean;
  /** Absent when the config cannot name a server by URL. */
  remote?: RemoteKeys;
  /** A key that makes the host run a server where our log folder is out of reach, and what it does. */
  confinements?: Record<string, string>;
  /** The keys that list the only tools that the model may call, and those that it may not. */
  toolFilters?: { only: string; except: string };
  /** How an entry hands on a variable of the host's own environment. Absent when it cannot. */
  forwarding?: { reference(name: string): string } | { listKey: string };
  /** Fills in placeholders as the host does. One that only the host can fill stays as it is. */
  expand?(text: string, surroundings: Surroundings): string;
  /** Whether a server gets this variable without its entry naming it. */
  passes(variable: string): boolean;
  /** Whether it tries the revisions that have no `initialize` on a command. */
  discovers?: boolean;
  /** What makes it read a changed config, as a sentence. */
  reload: string;
  /** When the model may not see our lookups. */
  caveat?: string;
  hooks?: Hooks;
}

export interface RemoteKeys {
  /** The keys that can hold the URL. We write the first. */
  url: [string, ...string[]];
  headers: string;
  /** The key of a table from headers to the variables that hold their values. */
  headerVariables?: string;
  /** The key that names a variable with a bearer token. */
  bearerVariable?: string;
  /** Any of these means that the host itself gets the server's credentials. */
  signIn: string[];
}

/** What we take from one of a host's hook events. */
export type HookEvent =
  | { kind: "said"; role: "user" | "assistant"; field: string }
  /** An MCP tool is about to be called. `matcher` keeps the host from running the hook for its own tools. */
  | { kind: "call"; matcher?: string }
  /** One LLM turn is over, and the next has not begun. */
  | { kind: "turn" };

export interface Hooks {
  file(): string;
  /** The field of the hook's input that names the conversation. */
  sessionField: string;
  events: Record<string, HookEvent>;
  /** True when an event lists commands, and false when it lists groups of them. */
  flat?: boolean;
  /** How many of the units of a hook's `timeout` make a second. */
  timeoutUnitsPerSecond: number;
  /** Whether a hook can be given `args` in place of a shell's command line. */
  takesArguments?: boolean;
  /** What the file must hold besides `hooks`. */
  required?: Record<string, number>;
  /** The path in the host's config at which it notes that the user trusts the hook at `path` in the file of hooks. */
  trustPath?(path: (string | number)[]): string[];
  /** What the user must still do before the hooks run, as a sentence. */
  activate: string;
}
