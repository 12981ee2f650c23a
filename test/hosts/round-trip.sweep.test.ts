import { readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { parse as parseJsonc } from "jsonc-parser";
import { parse as parseToml } from "smol-toml";
import { expect, test } from "vitest";
import { decodeText } from "../../src/storage/files/encoding.ts";
import { dataLayout } from "../../src/storage/files/home.ts";
import { applyPlan } from "../../src/workflows/setup/apply.ts";
import type { ModeChange } from "../../src/workflows/setup/mode.ts";
import { planUnwrap, planWrap } from "../../src/workflows/setup/plan.ts";
import { runs } from "../support/fuzz.ts";
import { scratch } from "../support/programs.ts";
import { type GeneratedConfig, generatedConfig } from "./generated-configs.ts";
import { HOST_NAMES, HOSTS } from "./user.ts";

const configs = fc.oneof(...[...HOST_NAMES, "codex" as const].map((host) => generatedConfig(host, HOSTS[host].key)));

// Each run syncs some twenty files to disk.
const RUNS = runs(50);

function onDisk({ host, text, encode }: GeneratedConfig) {
  const folder = scratch();
  const [config, layout] = [join(folder, "config"), dataLayout(join(folder, "data"))];
  writeFileSync(config, encode(text));
  const read = () => decodeText(readFileSync(config));
  return {
    layout,
    read,
    bytes: () => readFileSync(config),
    servers: (): any =>
      JSON.parse(JSON.stringify((host === "codex" ? parseToml : parseJsonc)(read())[HOSTS[host].key])),
    wrap: async (change: ModeChange = {}) => applyPlan(await planWrap({ host, config, servers: [] }, change, layout)),
    unwrap: async (...servers: string[]) => applyPlan(await planUnwrap({ host, config, servers }, layout)),
  };
}

test("wrap keeps comments and line ends, does nothing the second time, and unwrap gives back the bytes", async () => {
  await fc.assert(
    fc.asyncProperty(configs, fc.boolean(), async (config, takesDetours) => {
      const file = onDisk(config);
      await file.wrap();
      const wrapped = file.read();
      expect(file.bytes()).toEqual(config.encode(wrapped));
      for (const comment of config.comments) expect(wrapped).toContain(comment);
      expect(wrapped).not.toMatch(config.text.includes("\r\n") ? /(?<!\r)\n/ : /\r/);
      for (const [name, { command, args = [], env = {} }] of Object.entries(config.servers)) {
        const entry = file.servers()[name];
        expect(entry.args[0]).toMatch(/stretto-proxy\.js$/);
        expect(entry.args.join(" ")).not.toContain("s3cret");
        expect(entry.env ?? {}).toMatchObject(env);
        if (command) expect(entry.args.slice(entry.args.indexOf("--") + 1)).toEqual([command, ...args]);
      }

      expect([await file.wrap(), file.read()]).toEqual([[], wrapped]);
      if (takesDetours && !config.scattered) {
        await file.wrap({ set: [{ name: "confirm-judge", value: "log" }] });
        await file.unwrap(Object.keys(config.servers)[0]);
      }
      await file.unwrap();
      expect(file.read()).toBe(config.text);
      expect(file.bytes()).toEqual(config.encode(config.text));
    }),
    RUNS,
  );
});

test("without its records, unwrap still gives back what each entry means, and every comment", async () => {
  // An empty list or table is what only the records remember.
  const meaning = (servers: object) =>
    Object.entries(servers).map(([name, { args = [], env = {}, type, ...rest }]) => [name, args, env, type, rest]);
  await fc.assert(
    fc.asyncProperty(configs, async (config) => {
      const file = onDisk(config);
      const before = file.servers();
      await file.wrap();
      rmSync(file.layout.home, { recursive: true });
      await file.unwrap();
      expect(meaning(file.servers())).toEqual(meaning(before));
      for (const comment of config.comments) expect(file.read()).toContain(comment);
    }),
    RUNS,
  );
});
