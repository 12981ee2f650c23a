import { join } from "node:path";
import { expect, test } from "vitest";
import { learnFlow } from "../../src/core/learn/learn.ts";
import { promptFlowFile } from "../proxy/support/messages.ts";
import { call, episode, read, times } from "../support/episodes.ts";
import { ROOT, scratch } from "../support/programs.ts";
import { listeningProxy } from "./harness.ts";
import { HttpHost, STATEFUL, STATELESS } from "./hosts.ts";

const visit = (n: number) => episode(n, `tickets of u${n + 10}`, call("tickets", { user: `u${n + 10}` }, {}));
const { flow } = learnFlow(times(12, visit), { tools: [read("tickets")], onPrompt: true });

test.each([STATEFUL, STATELESS])("under --listen, %s hosts get only their own message's lookups", async (revision) => {
  const server = ["--", process.execPath, join(ROOT, "test/hosts/desk-server.mjs"), join(scratch(), "calls.txt")];
  const usersGiven = async (flags: string[]) => {
    const { url } = await listeningProxy([...flags, ...server]);
    const ask = async (user: string) => {
      const host = new HttpHost(url, revision);
      if (revision === STATEFUL) await host.open();
      const { result } = await host.request("stretto/prompt", { text: `tickets of ${user}` });
      return result.content.map(({ text }: any) => [...new Set(text.match(/u\d\d/g))]);
    };
    return Promise.all(["u41", "u42"].map(ask));
  };
  expect(await usersGiven(["--flow", promptFlowFile(flow), "--flow-deadline", "60000"])).toEqual([
    [["u41"]],
    [["u42"]],
  ]);
  expect(await usersGiven([])).toEqual([[], []]);
});
