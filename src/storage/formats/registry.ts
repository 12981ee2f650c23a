import { existsSync } from "node:fs";
import { z } from "zod";
import { SERVER_MODES } from "../../runtime/policy.ts";
import { causeOf, StrettoError } from "../../util/errors.ts";
import { FORMAT_VERSIONS, refuseNewer } from "../../util/format-versions.ts";
import { byText } from "../../util/text.ts";
import { writeFileAtomically } from "../files/atomic.ts";
import type { DataLayout } from "../files/home.ts";
import { withLock } from "../files/lock.ts";
import { readText } from "../files/text-file.ts";

const { stretto_servers } = FORMAT_VERSIONS;
const REBUILD = "Mend it, or delete it and run `stretto wrap` to list the wrapped servers again.";

const configSchema = z.object({ host: z.string(), file: z.string() });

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
  configs: z.array(configSchema).default([]),
});

/** The whole file, with the fields that a user or a later release added. */
const registrySchema = z.looseObject({
  stretto_servers: z.number().int().positive(),
  servers: z.array(serverSchema.extend({ configs: z.array(configSchema.loose()).default([]) }).loose()),
});

export type RegisteredServer = z.infer<typeof serverSchema>;

/** The servers of `servers.json`, or none when there is no such file. */
export async function readRegistry(layout: DataLayout): Promise<RegisteredServer[]> {
  return (await readWhole(layout)).servers.map((server) => serverSchema.parse(server));
}

async function readWhole({ registry }: DataLayout): Promise<z.infer<typeof registrySchema>> {
  if (!existsSync(registry)) return { stretto_servers, servers: [] };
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
  if (data) return data;
  throw unreadable(`${error.issues[0]?.path.join(".") || "the top level"}: ${error.issues[0]?.message}`);
}

/** Reads the registry, and writes what `change` makes of it if that differs. Fields that we do not know stay. */
export function updateRegistry(
  layout: DataLayout,
  change: (servers: RegisteredServer[]) => RegisteredServer[],
): Promise<void> {
  return withLock(layout.home, "registry", async () => {
    const whole = await readWhole(layout);
    const before = whole.servers.map((server) => serverSchema.parse(server));
    const textOf = (servers: RegisteredServer[]) => {
      const sorted = servers.map((server) => serverSchema.parse(server)).sort((a, b) => byText(a.name, b.name));
      const kept = sorted.map((server) => {
        const old = whole.servers.find(({ name }) => name === server.name);
        const unknown = Object.entries(old ?? {}).filter(([key]) => !(key in serverSchema.shape));
        const configs = server.configs.map((it) => ({ ...old?.configs.find(({ file }) => file === it.file), ...it }));
        return { ...server, configs, ...Object.fromEntries(unknown) };
      });
      return `${JSON.stringify({ ...whole, stretto_servers, servers: kept }, null, 2)}\n`;
    };
    const unchanged = textOf(before);
    const text = textOf(change(before));
    if (text !== unchanged) await writeFileAtomically(layout.registry, text);
  });
}
