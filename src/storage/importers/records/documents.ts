import { type ParsedElementInfo, Tokenizer, TokenParser } from "@streamparser/json";
import { exactNumber, isJsonObject, type Json } from "../../../core/json/json.ts";
import { Damage, type FileRecord, notJson } from "./format.ts";

/** The members in which a document keeps its sessions or spans. */
const LONG_LISTS = ["simulations", "resourceSpans", "batches", "data", "spans"];

class ExactTokenizer extends Tokenizer {
  protected override parseNumber(digits: string): number {
    // The parser only stores what it is given here.
    return exactNumber(digits) as number;
  }
}

/**
 * Streams JSON documents, one after another, without holding a long one whole. An array comes item by item.
 * An object with a long list comes once for each item, with the members before the list and that item alone in it.
 */
export async function* splitDocuments(text: AsyncIterable<string>): AsyncGenerator<FileRecord> {
  const ready: FileRecord[] = [];
  let line = 1;
  let document = 1;
  let wasSplit = false;

  function take({ value: parsed, parent, stack }: ParsedElementInfo): void {
    const value = parsed as Json;
    if (stack.length === 0) {
      if (!wasSplit && !Array.isArray(value)) ready.push({ value, line });
      document++;
      wasSplit = false;
    } else if (Array.isArray(parent) && stack.length === 1) {
      parent.pop();
      ready.push({ value, line, array: document });
    } else if (Array.isArray(parent) && isJsonObject(stack[1]?.value)) {
      parent.pop();
      ready.push({ value: { ...stack[1].value, [String(stack[1].key)]: [value] }, line });
      wasSplit = true;
    }
  }

  const tokenizer = new ExactTokenizer();
  const parser = new TokenParser({ separator: "", paths: ["$", "$.*", ...LONG_LISTS.map((key) => `$.${key}.*`)] });
  tokenizer.onToken = (token) => parser.write(token);
  parser.onValue = take;
  for await (const chunk of text) {
    try {
      const pieces = chunk.split("\n");
      for (const piece of pieces.slice(0, -1)) {
        tokenizer.write(`${piece}\n`);
        line++;
      }
      tokenizer.write(pieces.at(-1) ?? "");
    } catch {
      yield* ready;
      throw notJson(line);
    }
    yield* ready.splice(0);
  }
  try {
    tokenizer.end();
    parser.end();
  } catch {
    throw new Damage(line, "ends before its JSON does");
  }
}
