import { getNodeValue, type Node, type ParseError, parseTree, printParseErrorCode, visit } from "jsonc-parser";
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

export function jsonSyntax({ allowTrailingComma }: { allowTrailingComma: boolean }): Syntax {
  function nodeAt(text: string, path: KeyPath): Node | undefined {
    const faults: ParseError[] = [];
    const root = parseTree(text, faults, { allowTrailingComma, allowEmptyContent: true });
    const [fault] = faults;
    if (!fault) return path.reduce(childOf, root);
    const words = printParseErrorCode(fault.error).replace(/\B[A-Z]/g, " $&");
    throw new SyntaxFault(words.toLowerCase(), fault.offset);
  }

  return {
    parse(text) {
      const root = nodeAt(text, []);
      return root ? getNodeValue(root) : {};
    },
    locate(text, path) {
      const node = nodeAt(text, path);
      if (!node) return undefined;
      const key = node.parent?.type === "property" ? node.parent.children?.[0] : undefined;
      const items = node.type === "array" ? node.children?.map(spanOf) : undefined;
      return { keys: key ? [spanOf(key)] : [], value: spanOf(node), items };
    },
    spell,
    spellKey: spell,
    insert(text, path, value, after) {
      const parent = nodeAt(text, path.slice(0, -1));
      if (!parent) return this.insert(`{}${lineEndOf(text)}${text}`, path, value);
      const key = path.at(-1);
      const label = typeof key === "string" ? `${spell(key)}: ` : "";
      const sibling = (after === undefined ? undefined : childOf(parent, after)?.parent) ?? parent.children?.at(-1);
      if (sibling) {
        const lineBreak = lineBreakBefore(text, sibling.offset);
        const written = lineBreak ? lineBreak + label + layOut(value, lineBreak, text) : ` ${label}${spell(value)}`;
        return insertAt(text, spanOf(sibling).end, `,${written}`);
      }
      const outer = lineBreakBefore(text, (parent.parent ?? parent).offset) ?? lineEndOf(text);
      const inner = outer + indentOf(text);
      const inside = { start: parent.offset + 1, end: spanOf(parent).end - 1 };
      const comments = text.slice(inside.start, inside.end).trimEnd();
      return replaceSpan(text, inside, comments + inner + label + layOut(value, inner, text) + outer);
    },
    remove(text, path) {
      const node = nodeAt(text, path);
      const member = node?.parent?.type === "property" ? node.parent : node;
      const row = member?.parent?.children;
      if (!member || !row) return text;
      const span = spanOf(member);
      const comments = commentsIn(text, span, lineBreakBefore(text, span.start) ?? lineEndOf(text));
      if (!comments) return removeFromRow(text, row.map(spanOf), row.indexOf(member));
      // With its comments moved out in front, the member can go without them.
      const stub = member.type === "property" ? `${spell(String(path.at(-1)))}: 0` : "0";
      return this.remove(replaceSpan(text, span, comments + stub), path);
    },
    print: (table, name, entry) => JSON.stringify({ [table]: { [name]: entry } }, null, 2),
  };
}

/** Of two equal keys, hosts take the last. */
function childOf(node: Node | undefined, step: string | number): Node | undefined {
  if (typeof step === "number") return node?.type === "array" ? node.children?.[step] : undefined;
  if (node?.type !== "object") return undefined;
  return node.children?.findLast((property) => property.children?.[0]?.value === step)?.children?.[1];
}

function commentsIn(text: string, { start, end }: SourceRange, lineBreak: string): string {
  let comments = "";
  visit(text, {
    onComment(offset, length) {
      if (offset > start && offset < end) comments += text.slice(offset, offset + length) + lineBreak;
    },
  });
  return comments;
}

function spanOf({ offset, length }: Node): SourceRange {
  return { start: offset, end: offset + length };
}

function spell(value: Value): string {
  if (Array.isArray(value)) return `[${value.map(spell).join(", ")}]`;
  if (typeof value !== "object") return JSON.stringify(value);
  const members = Object.entries(value).map(([key, item]) => `${spell(key)}: ${spell(item)}`);
  return `{ ${members.join(", ")} }`;
}

/** A value over several lines, indented as the file is. */
function layOut(value: Value, lineBreak: string, text: string): string {
  return JSON.stringify(value, null, indentOf(text)).replaceAll("\n", lineBreak);
}

function indentOf(text: string): string {
  return /^[ \t]+(?=")/m.exec(text)?.[0] ?? "  ";
}
