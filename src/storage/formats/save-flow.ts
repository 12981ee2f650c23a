// Every command that writes a flow does it here, so that none loses the flow that it replaces.
import { existsSync } from "node:fs";
import { readFile, stat } from "node:fs/promises";
import type { Flow } from "../../core/flows/format.ts";
import { canonicalJson } from "../../core/json/json.ts";
import { diffFlows } from "../../core/review/diff.ts";
import { causeOf, StrettoError } from "../../util/errors.ts";
import { writeFileAtomically } from "../files/atomic.ts";
import { readFlowFile, writeFlowFile } from "./flow-file.ts";

/** `previous` is where the replaced file has gone. `diff` is absent if it was not a flow that we can read. */
export type Replaced = NonNullable<Awaited<ReturnType<typeof keepPrevious>>>;

/** A flow that was just learned, with its compile time near the top. */
export function stamped({ format, version, ...rest }: Flow): Flow {
  return { format, version, compiled_at: new Date().toISOString(), ...rest };
}

export async function saveFlow(path: string, flow: Flow): Promise<Replaced | undefined> {
  const replaced = await keepPrevious(path, flow);
  await writeFlowFile(path, flow);
  return replaced;
}

async function keepPrevious(path: string, flow: Flow) {
  const found = await stat(path).catch(() => undefined);
  if (!found?.isFile() || found.size === 0) return undefined;
  const bytes = await readFile(path).catch((error) => {
    throw new StrettoError(`cannot keep a copy of ${path}: ${causeOf(error)}`, "Move it away, or write elsewhere.");
  });
  const before = await readFlowFile(path).catch(() => undefined);
  const previous = await previousPath(path);
  const diff = before && diffFlows(before, flow);
  // Running a command twice must not push out the last flow that was different.
  const unchanged = before && contentOf(before) === contentOf(flow);
  if (!unchanged || !existsSync(previous)) await writeFileAtomically(previous, bytes);
  return { previous, diff };
}

/** Only a flow that can be learned again is pushed out. A damaged or newer one, or any other file, keeps its copy. */
async function previousPath(path: string): Promise<string> {
  const stem = path.replace(/(?:\.flow)?\.json$/, "");
  for (let count = 1; ; count++) {
    const previous = `${stem}${count > 1 ? `.${count}` : ""}.previous.flow.json`;
    if (!existsSync(previous) || (await readFlowFile(previous).catch(() => false))) return previous;
  }
}

const contentOf = (flow: Flow): string => canonicalJson(JSON.parse(JSON.stringify({ ...flow, compiled_at: "" })));
