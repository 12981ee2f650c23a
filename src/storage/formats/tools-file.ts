import { type Json, parseJson } from "../../core/json/json.ts";
import { listAt } from "../../core/json/members.ts";
import { toolOf } from "../../core/sessions/mcp.ts";
import type { Tool } from "../../core/sessions/tool.ts";
import { causeOf, StrettoError } from "../../util/errors.ts";
import { readText } from "../files/text-file.ts";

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
