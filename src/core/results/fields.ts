import { MAX_LINE_FIELDS } from "./limits.ts";

export type Field = [label: string, value: string];

const LABEL = /^(?:\*\*|__)?([^\s:：,;|([{"*][^:：,;|*]{0,79}?)(?:\*\*|__)? ?(?::(?:\*\*|__)?(?:\s|$)|：(?:\*\*)?)/;
const NEXT_FIELD = /(?:[,;] | \| |\t|，)(?=[^\s:：,;|()][^:：,;|()，]{0,39}(?:: |：))/;
const ASSIGNMENT = /(?<=^|[\s,;(])([A-Za-z_][\w.-]{0,39})=("[^"]*"|'[^']*'|[^\s,;)]*)/g;
const SEPARATOR = /\s(?:[-–—|·•→]|->|=>)\s|\s{2,}|\t/;
const ASIDE =
  /(?:^|(?<=\s))[([]([^()[\]]{1,200})[)\]](?=[\s:,.]|$)|[(（]([^()（）:：]{1,40}[:：][^()（）]{1,160})[)）]/;
const LINK = /^(?:\*\*)?\[([^[\]]{0,300})\]\(([^\s()]{1,2000})\)(?:\*\*)?:?/;
const WRAPPED = /^(?:\*\*([^*]+)\*\*|`([^`]+)`|"([^"]+)"|'([^']+)'|<([^<>\s]+)>)$/;

/** A value without the emphasis, quotes or code marks around it. */
export function bare(text: string): string {
  const trimmed = text.trim();
  const wrapped = WRAPPED.exec(trimmed);
  return wrapped ? bare(wrapped.slice(1).join("")) : trimmed;
}

/** `Label: value`. The value is empty where the line is only a heading. */
export function labelled(text: string): Field | undefined {
  const match = text.includes(":") || text.includes("：") ? LABEL.exec(text) : null;
  const label = match?.[1];
  // In "Name (id: 7)" the colon belongs to the aside, and in "Name - Price: 7" to a later part.
  if (!match || !label || /[(（[][^)）\]]*$/.test(label) || SEPARATOR.test(label)) return undefined;
  return [bare(label), bare(text.slice(match[0].length))];
}

/** `A: x, B: y`, or `a=x b=y`. */
export function labelledFields(text: string): Field[] {
  if (labelled(text)) return text.split(NEXT_FIELD, MAX_LINE_FIELDS).flatMap((piece) => fieldAndAside(labelled(piece)));
  if (!text.includes("=")) return [];
  return Array.from(text.matchAll(ASSIGNMENT), ([, label = "", value = ""]): Field => [label, bare(value)]);
}

/** `Owner: Ann (id: 7)` also gives `Owner id`, and the name by itself. */
function fieldAndAside(field: Field | undefined): Field[] {
  if (!field) return [];
  const [label, value] = field;
  const parts = value.endsWith(")") ? partsOf(value) : [];
  return parts.length < 2 ? [field] : [field, ...parts.map(([name, part]): Field => [`${label} ${name}`, part])];
}

/**
 * The parts of an unlabelled line such as `Name (id: 7) - note`. A part with a label goes by it, and the rest go by
 * position, as `part1`, `part2` and so on.
 */
export function partsOf(text: string): Field[] {
  const link = LINK.exec(text);
  const fields: Field[] = [];
  let count = 0;
  const add = (part: string) => fields.push([`part${++count}`, part]);
  if (link) {
    add(bare(link[1] ?? ""));
    fields.push(["link", link[2] ?? ""]);
  }
  for (const stretch of text.slice(link?.[0].length).split(ASIDE, MAX_LINE_FIELDS)) {
    // A group of ASIDE that did not match leaves undefined.
    for (const piece of stretch?.split(SEPARATOR, MAX_LINE_FIELDS) ?? []) {
      const part = bare(piece.replace(/^[:,.](?:\s|$)/, ""));
      const named = part.includes("(") ? [] : labelledFields(part);
      if (named.length > 0) fields.push(...named);
      else if (part) add(part);
    }
  }
  return fields;
}
