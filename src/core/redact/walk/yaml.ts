import { isMap, isScalar, isSeq, type Scalar } from "yaml";
import { MAX_DEPTH_LEVELS } from "../../json/depth.ts";
import { TooDeep } from "../../results/format.ts";
import { parseYaml, YAML_NUMBER } from "../../results/yaml.ts";
import { isOneValue } from "./lines.ts";
import { ANYWHERE, childPlace, type Place, type Visitor } from "./visitor.ts";

/**
 * Rewrites YAML in place, scalar by scalar, or declines if it does not parse.
 * @param mayBeText whether the learner reads it as lines of text too
 */
export function walkYaml(text: string, root: Place, visitor: Visitor, mayBeText: boolean): string | undefined {
  const document = parseYaml(text);
  if (!document) return undefined;
  let rewritten = "";
  let reached = 0;

  function put({ range }: Scalar, rewrite: (source: string) => string): void {
    const [start = reached, end = reached] = range ?? [];
    // Comments, anchors and tags lie between the scalars.
    rewritten += between(text.slice(reached, start)) + rewrite(text.slice(start, end));
    reached = end;
  }

  const between = (source: string) => (/[^\s:-]/.test(source) ? visitor.prose(source, ANYWHERE) : source);

  function scalar(node: Scalar, place: Place, isKey: boolean): void {
    const string = node.source ?? "";
    put(node, (source) => {
      const isPlain = node.type === "PLAIN";
      if (isPlain && YAML_NUMBER.test(string)) return visitor.number(string, place);
      // In "Ticket 7: on fire", the key is a phrase with an id in it.
      const isPhrase = isKey ? /\s/.test(string) && /\d/.test(string) : !isOneValue(string, place !== root);
      if (isPlain && mayBeText && isPhrase) return visitor.prose(source, place);
      const replacement = isKey ? visitor.key(string, place) : visitor.value(string, place);
      return replacement === string ? source : inStyle(replacement, node, source);
    });
  }

  function visit(node: unknown, place: Place, depth: number): void {
    if (depth > MAX_DEPTH_LEVELS) throw new TooDeep();
    if (isScalar(node)) scalar(node, place, false);
    if (isSeq(node)) for (const item of node.items) visit(item, place, depth + 1);
    if (!isMap(node)) return;
    for (const { key, value } of node.items) {
      if (isScalar(key)) scalar(key, place, true);
      else visit(key, place, depth + 1);
      visit(value, isScalar(key) ? childPlace(place, key.source ?? "") : place, depth + 1);
    }
  }

  visit(document.contents, root, 1);
  return rewritten + between(text.slice(reached));
}

/** A quoted line break is what tells real YAML from text, so a value that had one keeps one. */
function inStyle(text: string, { type, source: before = "" }: Scalar, source: string): string {
  if (!text.includes("\n") && !before.includes("\n")) {
    if (type === "PLAIN") return text;
    if (type === "QUOTE_SINGLE") return `'${text.replaceAll("'", "''")}'`;
  }
  const ending = source.endsWith("\n") ? "\n" : "";
  return JSON.stringify(before.includes("\n") && !text.includes("\n") ? `${text}\n` : text) + ending;
}
