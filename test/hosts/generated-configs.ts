// Configs as people write them: in any order and layout, with comments, placeholders and odd names.
import fc from "fast-check";
import type { HostName } from "./user.ts";

const placeholder = (name: string) => `\${${name}}`;
const word = fc.oneof(
  fc.constantFrom("npx", "-y", "--", "", "a b", 'say "hi"', "it's", "R&D", "C:\\Tools", "é😀", "// no", "# no", "],}"),
  fc.constantFrom("HOME", "env:X", "input:y", "X:-z").map(placeholder),
  fc.string({ unit: "grapheme", maxLength: 6 }),
);
const name = fc.oneof(
  fc.constantFrom("files", "a.b", "my server", '"q"', "@x/y", "-z", "é", "env", "constructor"),
  fc.stringMatching(/^[a-z]{1,5}$/),
);
const table = (keys: string[]) => fc.dictionary(fc.constantFrom(...keys), word, { noNullPrototype: true });
const record = (fields: Record<string, fc.Arbitrary<unknown>>, ...requiredKeys: string[]) =>
  fc.record(fields, { requiredKeys, noNullPrototype: true });

function entry(host: HostName) {
  // Cursor splits a command at its spaces, which entry-forms.test.ts covers.
  const command = word.filter((text) => text !== "" && !(host === "cursor" && /\s/.test(text)));
  const local = record(
    { command, args: fc.array(word, { maxLength: 4 }), env: table(["A", "B_TOKEN"]), timeout: fc.nat() },
    "command",
  );
  if (host === "claude-desktop") return local;
  // With a credential among the headers, `wrap` has no need to ask the server whether it wants OAuth.
  const headers = table(["X-Team", "X_Team"]).map((others) => ({ Authorization: "Bearer s3cret", ...others }));
  const url = fc.constantFrom("http://127.0.0.1:9/mcp", "http://127.0.0.1:9/sse?a=b");
  const remote = {
    codex: record(
      {
        url,
        http_headers: headers,
        bearer_token_env_var: fc.constant("T"),
        env_http_headers: fc.constant({ "X-Id": "ID" }),
      },
      "url",
      "http_headers",
    ),
    gemini: record({ httpUrl: url, headers, env: table(["A"]) }, "httpUrl", "headers"),
  }[host as string];
  return fc.oneof(
    local,
    remote ?? record({ type: fc.constantFrom("http", "sse"), url, headers }, "type", "url", "headers"),
  );
}

/** Picks among layouts. */
type Pick = <T>(...choices: T[]) => T;

function writeJson(value: unknown, pick: Pick, trailingCommas: boolean, comment: () => string): string {
  const indent = pick("  ", "    ", "\t");
  const write = (item: unknown, depth: number): string => {
    if (typeof item !== "object" || item === null) return JSON.stringify(item);
    const parts = Array.isArray(item)
      ? item.map((element) => write(element, depth + 1))
      : shuffled(Object.entries(item), pick).map(
          ([key, member]) => JSON.stringify(key) + pick(": ", ":", " : ") + write(member, depth + 1),
        );
    const lines = pick(true, true, false);
    const gap = (level: number) =>
      pick(
        () => "",
        () => "",
        () => ` /* ${comment()} */`,
        () => (lines ? ` // ${comment()}` : ""),
      )() + (lines ? `\n${indent.repeat(level)}` : pick("", " "));
    const body =
      parts.map((part) => gap(depth + 1) + part).join(",") + (trailingCommas && parts.length > 0 ? pick("", ",") : "");
    return Array.isArray(item) ? `[${body}${gap(depth)}]` : `{${body}${gap(depth)}}`;
  };
  return write(value, 0);
}

function writeToml(servers: Record<string, any>, pick: Pick, comment: () => string, scattered: boolean): string {
  const text = (string: string) =>
    /^[ -&(-~]*$/.test(string) ? pick(`'${string}'`, JSON.stringify(string)) : JSON.stringify(string);
  const key = (string: string) => (/^[\w-]+$/.test(string) ? pick(string, string, text(string)) : text(string));
  const end = () =>
    pick(
      () => "",
      () => "",
      () => ` # ${comment()}`,
    )();
  const inline = (item: any): string => {
    if (typeof item !== "object") return typeof item === "string" ? text(item) : String(item);
    if (!Array.isArray(item))
      return `{ ${Object.entries(item)
        .map(([k, v]) => `${key(k)} = ${inline(v)}`)
        .join(", ")} }`;
    return pick(true, false)
      ? `[${item.map(inline).join(", ")}]`
      : `[${item.map((i) => `\n  ${inline(i)},${end()}`).join("")}\n]`;
  };
  const pair = (prefix: string, [k, v]: [string, unknown]) =>
    `${pick("", "  ")}${prefix}${key(k)}${pick(" = ", "=")}${inline(v)}${end()}`;
  const [underRoot, tables, subtables]: string[][] = [[], [], []];
  for (const [serverName, fields] of Object.entries(servers)) {
    const style = pick("table", "table", "inline", "dotted");
    const members = shuffled(Object.entries<any>(fields), pick);
    if (style === "inline") underRoot.push(pair("", [serverName, fields]));
    else if (style === "dotted") underRoot.push(...members.map((member) => pair(`${key(serverName)}.`, member)));
    else {
      tables.push("", `[mcp_servers.${key(serverName)}]${end()}`);
      for (const [k, v] of members) {
        if (typeof v !== "object" || Array.isArray(v) || pick(true, false)) tables.push(pair("", [k, v]));
        else
          subtables.push(
            "",
            `[mcp_servers.${key(serverName)}.${key(k)}]${end()}`,
            ...Object.entries(v).map((member) => pair("", member)),
          );
      }
    }
    if (!scattered) tables.push(...subtables.splice(0));
  }
  return [`model = "m"${end()}`, "[mcp_servers]", ...underRoot, ...tables, ...subtables].join("\n");
}

function shuffled<T>(items: T[], pick: Pick): T[] {
  return items.reduce<T[]>((result, item) => (pick(true, false) ? result.concat([item]) : [item].concat(result)), []);
}

export interface GeneratedConfig {
  host: HostName;
  servers: Record<string, any>;
  text: string;
  /** Each appears once in the text. */
  comments: string[];
  /** Whether a server's subtables may come after other servers. */
  scattered: boolean;
  encode(text: string): Buffer;
}

export function generatedConfig(host: HostName, serversKey: string): fc.Arbitrary<GeneratedConfig> {
  const servers = fc.dictionary(name, entry(host), { minKeys: 1, maxKeys: 3, noNullPrototype: true });
  return fc
    .tuple(servers, fc.noShrink(fc.array(fc.nat(59), { minLength: 97, maxLength: 97 })))
    .map(([servers, dice]) => {
      let rolls = 0;
      const pick: Pick = (...choices) => choices[dice[rolls++ % dice.length] % choices.length];
      const comments: string[] = [];
      const comment = () => comments[comments.push(`note, ${comments.length}.`) - 1];
      const scattered = host === "codex" && pick(true, false, false);
      const body =
        host === "codex"
          ? writeToml(servers, pick, comment, scattered)
          : writeJson({ other: [1], [serversKey]: servers }, pick, host === "vscode", comment);
      const text = (body + pick("\n", "", "\n\n")).replaceAll("\n", pick("\n", "\r\n"));
      const encode = pick(
        (plain: string) => Buffer.from(plain),
        (plain: string) => Buffer.from(`\uFEFF${plain}`),
        (plain: string) => Buffer.from(`\uFEFF${plain}`, "utf16le"),
        (plain: string) => Buffer.from(`\uFEFF${plain}`, "utf16le").swap16(),
      );
      return { host, servers, text, comments, scattered, encode };
    });
}
