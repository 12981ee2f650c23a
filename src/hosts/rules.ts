// What the hosts' profiles share in reading the user's rules on tools.
import type { Tool } from "../core/sessions/tool.ts";
import type { Rule } from "./host.ts";

/** The member at a path. Importing core's own would bring the JSON parser into the hook program. */
export function at(value: unknown, ...path: (string | undefined)[]): unknown {
  return path.reduce<unknown>(
    (table, key) => (key !== undefined && keysOf(table).includes(key) ? Reflect.get(Object(table), key) : undefined),
    value,
  );
}

export const keysOf = (value: unknown): string[] => (typeof value === "object" && value ? Object.keys(value) : []);

/** The strings in a list. One string counts as a list of one, so that a slip does not lift a rule. */
export const stringsOf = (value: unknown): string[] => [value].flat().filter((item) => typeof item === "string");

/** A setting that is a positive number or its digits, times `factor`. */
export const sizeOf = (value: unknown, factor = 1): number | undefined =>
  Number.parseInt(String(value), 10) > 0 ? Number.parseInt(String(value), 10) * factor : undefined;

/** Whether a name fits a pattern in which `*` stands for any text. */
export function fits(pattern: string, name: string): boolean {
  const [first = "", ...others] = pattern.split("*");
  const last = others.pop();
  if (last === undefined) return name === first;
  let from = name.startsWith(first) ? first.length : -1;
  for (const part of others) {
    const found = from < 0 ? -1 : name.indexOf(part, from);
    from = found < 0 ? -1 : found + part.length;
  }
  return from >= 0 && name.slice(from).endsWith(last);
}

/** Whether a rule's two patterns take in a tool of this server. */
export function fitsTool([ofServer, ofTool]: [string, string], server: string | undefined, tool: string): boolean {
  return fits(ofTool, tool) && (server === undefined ? ofServer === "*" || ofTool !== "*" : fits(ofServer, server));
}

/** The values that follow a flag on the host's command line. With `many`, a flag takes all up to the next. */
export function flagValues(args: string[] = [], names: string[], many = false): string[] {
  let isTaking = false;
  return args.flatMap((word) => {
    if (!word.startsWith("-")) {
      const taken = isTaking ? [word] : [];
      isTaking &&= many;
      return taken;
    }
    const [name = "", inline] = word.split(/=(.*)/s);
    isTaking = names.includes(name) && (many || inline === undefined);
    return names.includes(name) && inline !== undefined ? [inline] : [];
  });
}

/** The rules of a server's entry: a list of the only tools that the model may call, and one of those that it may not. */
export function filterRules(origin: string, entry: unknown, only: string, except: string): Rule[] {
  // Gemini CLI lets a name be followed by arguments.
  const lists = (key: string, { name }: Tool) => stringsOf(at(entry, key)).some((item) => item.split("(")[0] === name);
  return [
    { origin, text: except, covers: (tool) => lists(except, tool) },
    { origin, text: only, covers: (tool) => (at(entry, only) ?? undefined) !== undefined && !lists(only, tool) },
  ];
}
