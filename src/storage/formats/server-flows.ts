import { existsSync } from "node:fs";
import type { DataLayout } from "../files/home.ts";
import { readPolicyFile } from "./policy-file.ts";

/** The paths of a server's flows. */
export interface ServerFlows {
  served?: string;
  shadowed?: string;
  /** The served flow, else the shadowed one, else the one that was last put to use. */
  inUse?: string;
  /** The flow that `learn` or `promote` last wrote. */
  candidate?: string;
}

export async function serverFlows(name: string, layout: DataLayout): Promise<ServerFlows> {
  const { serve, shadow } = await readPolicyFile(layout.policy(name));
  const [last, candidate] = [layout.flow(name), layout.candidate(name)].map((path) =>
    existsSync(path) ? path : undefined,
  );
  return { served: serve, shadowed: shadow, inUse: serve ?? shadow ?? last, candidate };
}
