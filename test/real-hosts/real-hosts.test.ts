// From wrapping a server to serving its flow, under each real host.
import { join } from "node:path";
import { expect, test } from "vitest";
import { APPENDIX_MARKER } from "../../src/core/sessions/appendix.ts";
import { FILESYSTEM_SERVER, SMALL_SERVER } from "../hosts/user.ts";
import { REAL_HOST_NAMES, REAL_HOSTS, SERVER } from "./hosts.ts";
import { lastResult, Machine } from "./machine.ts";
import { moves } from "./model.ts";

const TRAINING_TOPICS = ["harbour", "orchard", "quarry", "meadow", "canal"];

test.each(REAL_HOST_NAMES)("%s records with its hooks, and then its model receives current lookups", async (name) => {
  const user = await Machine.recording(name, ({ project }) => ({
    command: process.execPath,
    args: [FILESYSTEM_SERVER, project],
  }));
  const search = (topic: string) => ({
    tool: "search_files",
    args: { path: join(user.project, topic), pattern: "*.txt" },
  });

  /** The model searches a folder, reads each hit whose contents it has not been shown, and replies. */
  function work(topic: string) {
    const notes = ["first", "second"].map((note) => {
      const text = `The ${note} note on the ${topic}`;
      return { text, path: user.write(`project/${topic}/${note}.txt`, text) };
    });
    return user.ask(`Read my ${topic} notes`, ({ results }) => {
      if (results.length === 0) return search(topic);
      const unread = notes.find(({ text }) => !results.join().includes(text));
      const isStuck = results.length > notes.length;
      return unread && !isStuck
        ? { tool: "read_text_file", args: { path: unread.path } }
        : { reply: "I have read them all." };
    });
  }

  for (const topic of TRAINING_TOPICS) expect(await work(topic)).toHaveLength(4);
  const story = user
    .logs(SERVER)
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

  await user.ok("learn", SERVER);
  await user.ok("wrap", SERVER, "--flow", "--yes");
  await user.ok("doctor");
  const requests = await work("lighthouse");
  expect(requests).toHaveLength(2);
  for (const text of [APPENDIX_MARKER, "The first note on the lighthouse", "The second note on the lighthouse"]) {
    expect(lastResult(requests)).toContain(text);
  }

  const edit = REAL_HOSTS[name].shell("sed -i s/note/draft/ lighthouse/first.txt lighthouse/second.txt");
  const edited = await user.ask("Read my lighthouse notes", moves(search("lighthouse"), edit, search("lighthouse")));
  for (const which of ["first", "second"]) {
    expect(edited[1].results[0]).toContain(`The ${which} note on the lighthouse`);
    expect(lastResult(edited)).toContain(`The ${which} draft on the lighthouse`);
  }
});

test.each(["claude-code", "codex"] as const)(
  "%s reaches a server that speaks only the stateless revision",
  async (name) => {
    const user = await Machine.recording(name, () => ({
      command: process.execPath,
      args: [SMALL_SERVER, "--stateless"],
    }));
    expect(lastResult(await user.ask("echo", moves({ tool: "echo", args: {} })))).toContain("--stateless");
  },
);
