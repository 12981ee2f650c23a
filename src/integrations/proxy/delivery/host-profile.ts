/** What a host shows its model of one tool result. */
export interface HostProfile {
  /** Past this size the host cuts the result or moves it to a file, and the agent's own part goes with it. */
  maxChars: number;
  /** Whether that size counts UTF-8 bytes. */
  countsBytes: boolean;
  /** Whether it drops the text blocks of a result that has `structuredContent`. */
  structuredFirst: boolean;
}

const OTHER_HOSTS: HostProfile = { maxChars: 30_000, countsBytes: false, structuredFirst: false };

/** Each by its `clientInfo` name, and by a key that only it puts in a call's `_meta`. */
const KNOWN_HOSTS: (HostProfile & { name: RegExp; metaKey: string })[] = [
  { name: /^claude-code/i, metaKey: "claudecode/toolUseId", ...OTHER_HOSTS, structuredFirst: true },
  {
    name: /^(?:visual studio code|code - |vs ?code)/i,
    metaKey: "vscode.requestId",
    maxChars: 8000,
    countsBytes: true,
    structuredFirst: true,
  },
  { name: /^codex/i, metaKey: "x-codex-turn-metadata", maxChars: 11_000, countsBytes: true, structuredFirst: true },
];

export function hostProfile(clientName: string | undefined, meta: object = {}): HostProfile {
  const byName = KNOWN_HOSTS.find(({ name }) => name.test(clientName ?? ""));
  return byName ?? KNOWN_HOSTS.find(({ metaKey }) => metaKey in meta) ?? OTHER_HOSTS;
}
