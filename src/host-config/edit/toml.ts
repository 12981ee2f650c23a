import { type AST, getStaticTOMLValue, ParseError, parseTOML } from "toml-eslint-parser";
import {
  insertAt,
  type KeyPath,
  lineBreakBefore,
  lineEndOf,
  removeFromRow,
  replaceSpan,
  type SourceRange,
  type Syntax,
  SyntaxFault,
  type Value,
} from "./syntax.ts";

/** A table's header, or a key with its value. */
interface Statement {
  node: AST.TOMLTable | AST.TOMLKeyValue;
  path: KeyPath;
  /** How many steps of the path the statement leaves to the table that it stands in. */
  scope: number;
}

export const tomlSyntax: Syntax = {
  parse: (text) => getStaticTOMLValue(parseProgram(text)),
  locate(text, path) {
    const below = statementsOf(text).filter((statement) => startsWith(statement.path, path));
    if (below.length === 0) return undefined;
    const keys = below.flatMap(({ node, scope }) => node.key.keys[path.length - 1 - scope] ?? []).map(spanOf);
    const node = below.find((statement) => statement.path.length === path.length)?.node;
    if (node?.type !== "TOMLKeyValue") return { keys };
    const items = node.value.type === "TOMLArray" ? node.value.elements.map(spanOf) : undefined;
    return { keys, value: spanOf(node.value), items };
  },
  spell,
  spellKey,
  insert(text, path, value, after) {
    const parent = path.slice(0, -1);
    const below = statementsOf(text).filter((statement) => startsWith(statement.path, parent));
    const siblings = below.filter(({ node, scope }) => node.type === "TOMLKeyValue" && scope <= parent.length);
    const named = after === undefined ? undefined : siblings.find((sibling) => sibling.path[parent.length] === after);
    const anchor = named ?? siblings.at(-1) ?? below[0];
    if (!anchor) throw new Error(`no table at ${parent.join(".")}`);
    const { node, scope } = anchor;
    const pair = (from: number) => `${path.slice(from).map(spellKey).join(".")} = ${spell(value)}`;
    if (node.type === "TOMLTable") {
      return insertAt(text, endOfLine(text, node.key.range[1]), lineEndOf(text) + pair(parent.length));
    }
    if (anchor.path.length === parent.length)
      return insertAt(text, node.value.range[0] + 1, ` ${pair(parent.length)} `);
    if (node.parent.type === "TOMLInlineTable") return insertAt(text, node.range[1], `, ${pair(scope)}`);
    const lineBreak = lineBreakBefore(text, node.range[0]) ?? lineEndOf(text);
    return insertAt(text, endOfLine(text, node.range[1]), lineBreak + pair(scope));
  },
  remove(text, path) {
    const node = statementsOf(text).findLast((statement) => startsWith(statement.path, path))?.node;
    return node ? this.remove(removeStatement(text, node), path) : text;
  },
  print(table, name, entry) {
    const pairs = Object.entries(entry).map(([key, value]) => `${spellKey(key)} = ${spell(value)}`);
    return [`[${spellKey(table)}.${spellKey(name)}]`, ...pairs].join("\n");
  },
};

function parseProgram(text: string): AST.TOMLProgram {
  try {
    return parseTOML(text, { tomlVersion: "1.1" });
  } catch (error) {
    throw error instanceof ParseError ? new SyntaxFault(error.message.toLowerCase(), error.index) : error;
  }
}

function statementsOf(text: string): Statement[] {
  const pairsIn = (scope: KeyPath, node: AST.TOMLKeyValue): Statement[] => {
    const path = [...scope, ...node.key.keys.map((key) => (key.type === "TOMLBare" ? key.name : key.value))];
    const inner = node.value.type === "TOMLInlineTable" ? node.value.body.flatMap((pair) => pairsIn(path, pair)) : [];
    return [{ node, path, scope: scope.length }, ...inner];
  };
  return parseProgram(text).body[0].body.flatMap((node) =>
    node.type === "TOMLKeyValue"
      ? pairsIn([], node)
      : [{ node, path: node.resolvedKey, scope: 0 }, ...node.body.flatMap((pair) => pairsIn(node.resolvedKey, pair))],
  );
}

/** A table's pairs are gone by the time that its header is removed. Comments stay, on lines of their own if need be. */
function removeStatement(text: string, node: Statement["node"]): string {
  const { start, end } = spanOf(node);
  const inside = parseProgram(text).comments.filter(({ range }) => range[0] > start && range[1] < end);
  const comments = inside.map(({ range }) => text.slice(...range) + lineEndOf(text)).join("");
  let outermost: Statement["node"] = node;
  while (outermost.parent.type === "TOMLInlineTable" && outermost.parent.parent.type === "TOMLKeyValue") {
    outermost = outermost.parent.parent;
  }
  if (node.type === "TOMLKeyValue" && node.parent.type === "TOMLInlineTable") {
    const removed = removeFromRow(text, node.parent.body.map(spanOf), node.parent.body.indexOf(node));
    return insertAt(removed, outermost.range[0], comments);
  }
  const lineEnd = endOfLine(text, end);
  if (comments || text.slice(end, lineEnd).trim()) return replaceSpan(text, { start, end }, comments);
  return replaceSpan(text, { start: start - (lineBreakBefore(text, start)?.length ?? 0), end: lineEnd }, "");
}

function endOfLine(text: string, offset: number): number {
  return offset + text.slice(offset).search(/\r?\n|$/);
}

function startsWith(path: KeyPath, start: KeyPath): boolean {
  return start.every((step, index) => path[index] === step);
}

function spanOf({ range: [start, end] }: { range: [number, number] }): SourceRange {
  return { start, end };
}

function spell(value: Value): string {
  if (Array.isArray(value)) return `[${value.map(spell).join(", ")}]`;
  // TOML's basic strings are JSON's, but for DEL.
  if (typeof value !== "object") return JSON.stringify(value).replaceAll("\x7f", "\\u007f");
  const pairs = Object.entries(value).map(([key, item]) => `${spellKey(key)} = ${spell(item)}`);
  return `{ ${pairs.join(", ")} }`;
}

function spellKey(key: string | number): string {
  return /^[\w-]+$/.test(String(key)) ? String(key) : spell(String(key));
}
