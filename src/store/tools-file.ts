import { causeOf, StrettoError } from "../base/errors.ts";
import { type Json, parseJson } from "../episode/json.ts";
import { toolOf } from "../episode/mcp.ts";
import { listAt } from "../episode/members.ts";
import type { Tool } from "../episode/tool.ts";
import { readText } from "./text-file.ts";

const HOW_TO_GET_ONE = "Give a tools/list result, as `stretto tools --json -- COMMAND` prints it.";

/** Reads a saved `tools/list` result. The whole JSON-RPC answer, or the bare list of tools, will also do. */
export async function readToolsFile(path: string): Promise<Tool[]> {
  const text = await readText(path, "the tool list");
  const refusal = (why: string) => new StrettoError(`cannot read the tool list ${path}: ${why}`, HOW_TO_GET_ONE);
  let value: Json;
  try {
    value = parseJson(text);
  } catch (error) {
    throw refusal(text.trim() ? `it is not JSON (${causeOf(error)})` : "it is empty");
  }
  const entries = listAt(value) ?? listAt(value, "tools") ?? listAt(value, "result", "tools");
  if (!entries) throw refusal('it has no "tools" list');
  return entries.map((entry, index) => {
    const tool = toolOf(entry);
    if (!tool) throw refusal(`tools[${index}] has no name`);
    return tool;
  });
}
