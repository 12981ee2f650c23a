import { entryOf } from "../../util/collections.ts";
import { PATH_ROOTS } from "../flows/format.ts";
import { isJsonObject, type Json, type JsonObject } from "../json/json.ts";
import type { Path, PathStep } from "../json/path.ts";
import { STAND_IN_PATTERN, valuesIn } from "../json/values.ts";
import { type Answered, treeAt } from "../predict/binding/roots.ts";
import type { TrainingSession } from "./training-session.ts";

const MAX_NODES_PER_VIEW = 5000;
const MAX_FIELDS = 24;
const MIN_FIELD_OPENINGS = 3;
/** A key that fewer of a tool's distinct calls return belongs to some records, not to the tool. */
const MIN_FIELD_SHARE = 0.25;
const LOOKS_LIKE_DATA = new RegExp(String.raw`\d\D*\d\D*\d|^\d+$|[@/]|^${STAND_IN_PATTERN}$`);

/** Keys here are argument names, our own members of a view, or a listing's kinds such as `[FILE]`. */
function isLayout(root: string, [first, ...rest]: PathStep[], key: string): boolean {
  if (first === undefined) return ["arguments", "documents", "lines", "tokens"].includes(root);
  const isTag = root === "lines" && rest.length === 0 && typeof first === "object" && first.field === "tagged";
  return isTag && /^[A-Z]+$/.test(key);
}

function visitObjects(tree: Json, visit: (object: JsonObject) => void): void {
  const pending = [tree];
  for (let i = 0; i < pending.length && i < MAX_NODES_PER_VIEW; i++) {
    const node = pending[i];
    if (isJsonObject(node)) visit(node);
    const children = Array.isArray(node) ? node : isJsonObject(node) ? Object.values(node) : [];
    for (const child of children.slice(0, MAX_NODES_PER_VIEW)) if (typeof child === "object") pending.push(child);
  }
}

/** Where a key, or a tool, was seen. */
interface Spread {
  openings: Set<string>;
  calls: Set<string>;
  times: number;
  asData: number;
}

const noSpread = (): Spread => ({ openings: new Set(), calls: new Set(), times: 0, asData: 0 });

function count(spread: Spread, session: TrainingSession, call: string, asData = false): void {
  spread.openings.add(session.opening?.key ?? session.episode.id);
  spread.calls.add(call);
  spread.times++;
  if (asData) spread.asData++;
}

/** Visits each key of a result. A key is data if the call passed it, its entry repeats it, or it has many alike. */
function visitKeys(call: Answered, visit: (key: string, asData: boolean) => void): void {
  const passed = new Set(valuesIn(call.args, MAX_NODES_PER_VIEW));
  for (const root of PATH_ROOTS) {
    visitObjects(treeAt(call, root) ?? null, (object) => {
      const entries = Object.entries(object);
      const isMap = entries.length > MAX_FIELDS && new Set(entries.map(([, value]) => typeof value)).size === 1;
      for (const [key, value] of entries) {
        if (LOOKS_LIKE_DATA.test(key)) continue;
        visit(key, isMap || passed.has(key) || (isJsonObject(value) && Object.values(value).includes(key)));
      }
    });
  }
}

/** Tells the names of a tool's fields from keys that are data, which become wildcards and never enter a flow. */
export class FieldNames {
  readonly #names = new Map<string, Set<string>>();
  readonly #shared = new Map<string, Set<string>>();

  constructor(trainingSet: TrainingSession[]) {
    const tools = new Map<string, { all: Spread; keys: Map<string, Spread> }>();
    for (const session of trainingSet) {
      for (const { tool, args, key: call, result } of session.calls) {
        if (!result || result.failed) continue;
        const { all, keys } = entryOf(tools, tool, () => ({ all: noSpread(), keys: new Map<string, Spread>() }));
        count(all, session, call);
        visitKeys({ tool, args, result }, (key, asData) => count(entryOf(keys, key, noSpread), session, call, asData));
      }
    }
    for (const [tool, { all, keys }] of tools) {
      const least = Math.min(MIN_FIELD_OPENINGS, all.openings.size);
      const shared = [...keys].filter(([, { openings }]) => openings.size >= least);
      const names = shared.filter(
        ([, { calls, times, asData }]) => calls.size >= MIN_FIELD_SHARE * all.calls.size && asData < times / 2,
      );
      this.#shared.set(tool, new Set(shared.map(([key]) => key)));
      this.#names.set(tool, new Set(names.map(([key]) => key)));
    }
  }

  /** Whether a key is seen with different people, however seldom. */
  isShared(tool: string, key: string): boolean {
    return this.#shared.get(tool)?.has(key) ?? false;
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
          const named = names?.has(key) || isLayout(root, steps, key);
          if (!named) enter(".*~", key);
          enter(named ? { field: key } : ".*", value);
        }
      };
      const tree = treeAt(call, root);
      if (tree !== undefined) descend(tree);
    }
  }
}
