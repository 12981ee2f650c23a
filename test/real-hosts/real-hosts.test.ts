import { execFile } from "node:child_process";
import { networkInterfaces } from "node:os";
import { dirname, join } from "node:path";
import { promisify } from "node:util";
import { stringify as stringifyToml } from "smol-toml";
import { beforeAll, expect, test } from "vitest";
import { APPENDIX_MARKER } from "../../src/core/sessions/appendix.ts";
import { FILESYSTEM_SERVER, HOSTS, User } from "../hosts/user.ts";
import { codex, gemini } from "./hosts.ts";
import { ScriptedModel } from "./model.ts";

const TRAINING_TOPICS = ["harbour", "orchard", "quarry", "meadow", "canal"];
const RUN_TIMEOUT_MS = 120_000;

beforeAll(() => {
  const reachesOut = Object.keys(networkInterfaces()).some((name) => name !== "lo");
  if (reachesOut || !process.env.REAL_HOSTS)
    throw new Error("Run these with `npm run test:hosts`, which isolates them.");
});

test.each([
  ["codex", codex],
  ["gemini", gemini],
] as const)("%s records with its hooks, and then its model receives the lookups", async (name, host) => {
  const user = new User();
  const model = await new ScriptedModel().listen(host.wire);
  const config = host.config(model.url, { command: process.execPath, args: [FILESYSTEM_SERVER, user.project] });
  user.write(HOSTS[name].file, name === "codex" ? stringifyToml(config) : JSON.stringify(config, null, 2));

  /** Runs the host once, and returns the tool results in each request that the model received. */
  async function work(topic: string): Promise<string[][]> {
    const notes = ["first", "second"].map((note) => [
      `project/${topic}/${note}.txt`,
      `The ${note} note on the ${topic}`,
    ]);
    const files = Object.fromEntries(notes.map(([path, text]) => [user.write(path, text), text]));
    model.begin({ folder: join(user.project, topic), files });
    const env = { HOME: user.home, PATH: `${dirname(process.execPath)}:/usr/bin:/bin`, ...host.env(model.url) };
    const options = { cwd: user.project, env, timeout: RUN_TIMEOUT_MS };
    const running = promisify(execFile)(process.execPath, host.command(`Read my ${topic} notes`), options);
    running.child.stdin?.end();
    await running;
    return model.requests;
  }

  await user.ok("wrap", "--host", name, "--yes");
  await user.ok("hook", "install", "--host", name, "--yes");
  for (const topic of TRAINING_TOPICS) expect(await work(topic)).toHaveLength(4);

  const story = user
    .logs("files")
    .flatMap((log) =>
      log.flatMap(({ from, message }) =>
        from === "context"
          ? (message?.content ?? [])
          : from === "client" && message.method === "tools/call"
            ? message.params.name
            : [],
      ),
    );
  const calls = ["search_files", "read_text_file", "read_text_file"];
  expect(story).toEqual(
    TRAINING_TOPICS.flatMap((topic) => [`Read my ${topic} notes`, ...calls, "I have read them all."]),
  );

  await user.ok("learn", "files");
  await user.ok("wrap", "files", "--flow", "--yes");
  await user.ok("doctor");
  const requests = await work("lighthouse");
  expect(requests).toHaveLength(2);
  for (const text of [APPENDIX_MARKER, "The first note on the lighthouse", "The second note on the lighthouse"]) {
    expect(requests[1][0]).toContain(text);
  }
});
