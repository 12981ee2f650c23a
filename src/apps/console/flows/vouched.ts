import type { Tool } from "../../../core/sessions/tool.ts";
import type { DataLayout } from "../../../storage/files/home.ts";
import { readFlowFile } from "../../../storage/formats/flow-file.ts";
import { confined } from "../files/confine.ts";

/** The tools that the user said only read, when a server's flow was last learned. `listed` are those that it has now. */
export async function vouchedReads(name: string, layout: DataLayout, listed: Tool[]): Promise<string[]> {
  for (const path of [layout.candidate(name), layout.flow(name)]) {
    const flow = await confined(layout.home, path)
      .then(readFlowFile)
      .catch(() => undefined);
    if (!flow) continue;
    const vouched = Object.keys(flow.tools).filter((tool) => flow.tools[tool]?.read_by === "user");
    return vouched.filter((tool) => listed.length === 0 || listed.some(({ name }) => name === tool));
  }
  return [];
}
