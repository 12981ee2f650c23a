import { entryOf } from "../../base/collections.ts";
import { isJsonObject, type Json, type JsonObject } from "../../episode/json.ts";
import type { Path, PathStep } from "../../episode/path.ts";
import { valuesIn } from "../../episode/values.ts";
import { type Answered, treeAt } from "../binding/roots.ts";
import { PATH_ROOTS } from "../format.ts";
import type { Lesson } from "./lesson.ts";

const MAX_NODES_PER_VIEW = 5000;
const MAX_FIELDS = 24;
const MIN_FIELD_SESSIONS = 3;
/** A key that fewer of a tool's distinct calls return belongs to some records, not to the tool. */
const MIN_FIELD_SHARE = 0.25;
const LOOKS_LIKE_DATA = /\d\D*\d\D*\d|^\d+$|[@/]|^h_[0-9a-f]{12}$/;

function visitObjects(tree: Json, visit: (object: JsonObject) => void): void {
  const pending = [tree];
  for (let i = 0; i < pending.length && i < MAX_NODES_PER_VIEW; i++) {
    const node = pending[i];
    if (isJsonObject(node)) visit(node);
    const children = Array.isArray(node) ? node : isJsonObject(node) ? Object.values(node) : [];
    for (const child of children.slice(0, MAX_NODES_PER_VIEW)) if (typeof child === "object") pending.push(child);
  }
}

/** Tells the names of a tool's fields from keys that are data, which become wildcards and never enter a flow. */
export class FieldNames {
  readonly #names = new Map<string, Set<string>>();

  constructor(lessons: Lesson[]) {
    type Seen = { sessions: Set<Lesson>; calls: Set<string>; asData: number; times: number };
    const tools = new Map<string, { sessions: Set<Lesson>; calls: Set<string>; keys: Map<string, Seen> }>();
    for (const lesson of lessons) {
      for (const { tool, args, key: call, result } of lesson.calls) {
        if (!result || result.failed) continue;
        const seenOfTool = entryOf(tools, tool, () => ({ sessions: new Set(), calls: new Set(), keys: new Map() }));
        seenOfTool.sessions.add(lesson);
        seenOfTool.calls.add(call);
        const passed = new Set(valuesIn(args, MAX_NODES_PER_VIEW));
        for (const root of PATH_ROOTS) {
          visitObjects(treeAt({ tool, args, result }, root) ?? null, (object) => {
            const entries = Object.entries(object);
            const isMap = entries.length > MAX_FIELDS && new Set(entries.map(([, value]) => typeof value)).size === 1;
            for (const [key, value] of entries) {
              if (LOOKS_LIKE_DATA.test(key)) continue;
              const seen: Seen = entryOf(seenOfTool.keys, key, () => ({
                sessions: new Set(),
                calls: new Set(),
                asData: 0,
                times: 0,
              }));
              seen.sessions.add(lesson);
              seen.calls.add(call);
              seen.times++;
              if (isMap || passed.has(key) || (isJsonObject(value) && Object.values(value).includes(key)))
                seen.asData++;
            }
          });
        }
      }
    }
    for (const [tool, { sessions, calls, keys }] of tools) {
      const isField = (seen: Seen) =>
        seen.sessions.size >= Math.min(MIN_FIELD_SESSIONS, sessions.size) &&
        seen.calls.size >= MIN_FIELD_SHARE * calls.size &&
        seen.asData < seen.times / 2;
      this.#names.set(tool, new Set([...keys].flatMap(([key, seen]) => (isField(seen) ? [key] : []))));
    }
  }

  /** Visits every value of a call's arguments and result, and every key that is data, with its general path. */
  walk(call: Answered, visit: (value: Json, path: () => Path) => void): void {
    const names = this.#names.get(call.tool);
    for (const root of PATH_ROOTS) {
      const steps: PathStep[] = [];
      const path = () => ({ root, steps: [...steps] });
      let budget = MAX_NODES_PER_VIEW;
      const enter = (step: PathStep, node: Json) => {
        steps.push(step);
        descend(node);
        steps.pop();
      };
      const descend = (node: Json): void => {
        if (budget-- <= 0) return;
        visit(node, path);
        if (Array.isArray(node)) for (const item of node) enter("[*]", item);
        if (!isJsonObject(node)) return;
        for (const [key, value] of Object.entries(node)) {
          const named = (root === "arguments" && steps.length === 0) || names?.has(key);
          if (!named) enter(".*~", key);
          enter(named ? { field: key } : ".*", value);
        }
      };
      const tree = treeAt(call, root);
      if (tree !== undefined) descend(tree);
    }
  }
}
