import { existsSync } from "node:fs";
import { z } from "zod";
import { SERVER_MODES } from "../../runtime/policy.ts";
import { causeOf, StrettoError } from "../../util/errors.ts";
import { FORMAT_VERSIONS, refuseNewer } from "../../util/format-versions.ts";
import { byText } from "../../util/text.ts";
import { writeFileAtomically } from "../files/atomic.ts";
import type { DataLayout } from "../files/home.ts";
import { readText } from "../files/text-file.ts";

const { stretto_servers } = FORMAT_VERSIONS;
const REBUILD = "Mend it, or delete it and run `stretto wrap` to list the wrapped servers again.";

const serverSchema = z.object({
  name: z.string().min(1),
  /** With credential-looking arguments redacted. */
  command: z.array(z.string()).optional(),
  url: z.string().optional(),
  /** Names, never values. */
  env: z.array(z.string()).default([]),
  /** Names, never values. */
  headers: z.array(z.string()).default([]),
  /** With the four fields below, settings that wait in the console to be put into effect. No proxy follows them. */
  mode: z.enum(SERVER_MODES).optional(),
  flow: z.string().optional(),
  decider: z.string().optional(),
  threshold: z.number().optional(),
  holdout: z.number().optional(),
  /** The hosts' files in which it is wrapped. Those files, and not this one, are what the hosts run. */
  configs: z.array(z.object({ host: z.string(), file: z.string() })).default([]),
});

const registrySchema = z.object({ stretto_servers: z.number().int().positive(), servers: z.array(serverSchema) });

export type RegisteredServer = z.infer<typeof serverSchema>;

/** The servers of `servers.json`, or none when there is no such file. */
export async function readRegistry({ registry }: DataLayout): Promise<RegisteredServer[]> {
  if (!existsSync(registry)) return [];
  const text = await readText(registry, "the server registry");
  const unreadable = (cause: string) =>
    new StrettoError(`cannot read the server registry ${registry}: ${cause}`, REBUILD);
  let value: unknown;
  try {
    value = JSON.parse(text);
  } catch (error) {
    throw unreadable(causeOf(error));
  }
  refuseNewer(value, `the server registry ${registry}`);
  const { data, error } = registrySchema.safeParse(value);
  if (data) return data.servers;
  throw unreadable(`${error.issues[0]?.path.join(".") || "the top level"}: ${error.issues[0]?.message}`);
}

/** Reads the registry, and writes what `change` makes of it if that differs. */
export async function updateRegistry(
  layout: DataLayout,
  change: (servers: RegisteredServer[]) => RegisteredServer[],
): Promise<void> {
  const before = await readRegistry(layout);
  const unchanged = registryText(before);
  const text = registryText(change(before));
  if (text !== unchanged) await writeFileAtomically(layout.registry, text);
}

function registryText(servers: RegisteredServer[]): string {
  const sorted = servers.map((server) => serverSchema.parse(server)).sort((a, b) => byText(a.name, b.name));
  return `${JSON.stringify({ stretto_servers, servers: sorted }, null, 2)}\n`;
}
