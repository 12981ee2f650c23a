import { bare, type Field, labelledFields, partsOf } from "./fields.ts";
import type { LineFormat } from "./format.ts";
import { isKindTag, type Line } from "./line.ts";

interface Draft {
  fields: Map<string, string>;
  opener: Line;
  /** Whether any line has followed the opener, and whether one was indented under it. */
  continued: boolean;
  nested: boolean;
}

/** `Label: value` lines and the parts of list items, gathered into one record for each thing that they describe. */
export const readRecords: LineFormat = (lines) => {
  const drafts: Draft[] = [];
  let open: Draft | undefined;
  for (const line of lines) {
    if (line.kind === "break" || line.kind === "long") {
      // A blank line may stand between a heading and its fields.
      if (open?.opener.kind !== "heading" || open.continued) open = undefined;
      continue;
    }
    const fields = fieldsOfLine(line);
    if (open && continues(open, line, fields)) {
      open.continued = true;
      open.nested ||= line.indent > open.opener.indent;
      if (!line.field) continue;
    } else {
      open = { fields: new Map(), opener: line, continued: false, nested: false };
      drafts.push(open);
    }
    for (const [label, value] of fields) if (value && !open.fields.has(label)) open.fields.set(label, value);
  }
  return { records: drafts.filter(isRecord).map(({ fields }) => Object.fromEntries(fields)) };
};

function fieldsOfLine({ kind, text, tag, field }: Line): Field[] {
  const fields = field ? labelledFields(text) : partsOf(text);
  // "1. Title: subtitle" is a title as much as it is a field.
  if (field?.[1] && (kind === "number" || kind === "heading")) fields.unshift(["part1", bare(text)]);
  return tag === undefined || isKindTag(tag) ? fields : [["tag", tag], ...fields];
}

function continues({ fields: held, opener, nested }: Draft, line: Line, fields: Field[]): boolean {
  const isDeeper = line.indent > opener.indent;
  // An indented line without a label or a marker is a description, or the rest of a wrapped value.
  if (!line.field) return isDeeper && line.kind === "plain" && opener.kind !== "plain";
  if (line.kind === "heading" || (line.kind === "number" && !isDeeper)) return false;
  if (line.kind === "bullet" && opener.kind === "bullet" && !isDeeper && (nested || !opener.field)) return false;
  return !fields.some(([label]) => held.has(label));
}

/** A plain or tagged line with nothing more to it is already in `items` or `tagged`. */
function isRecord({ fields, opener }: Draft): boolean {
  const isListed = opener.kind === "plain" || opener.kind === "tag";
  return fields.size > (isListed && fields.has("part1") ? 1 : 0);
}
