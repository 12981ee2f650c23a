// Tests the arbiter's plumbing with two stand-ins for the model. The figures say nothing about the real one.
// Usage: npm run bench -- arbiter [DOMAIN]
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { allEpisodes, fileStore } from "../src/storage/sessions/store.ts";
import { percent } from "../src/util/text.ts";
import { knowingMind, randomMind } from "../test/oracle/minds.ts";
import { type Mind, startStandIn } from "../test/oracle/stand-in.ts";
import { sharedPath, stretto } from "../test/support/programs.ts";

const corpus = sharedPath(`corpus/${process.argv[2] ?? "airline"}`);
if (corpus) await compare(corpus);

async function compare(folder: string): Promise<void> {
  const [train, test] = [join(folder, "train.jsonl.gz"), join(folder, "test.jsonl.gz")];
  const { episodes } = await allEpisodes(fileStore([train, test], { onWarning: console.error }));
  const minds = { "knows the next step": knowingMind(episodes), "answers at random": randomMind };
  console.log("| Stand-in | Net by reach | Net by the arbiter | The same two, as `learn` cross-validates them |");
  console.log("|---|---|---|---|");
  const measure = async ([name, mind]: [string, Mind]) => {
    const service = await startStandIn({ mind });
    const home = mkdtempSync(join(tmpdir(), "stretto-bench-"));
    const run = async (...args: string[]) => {
      console.error(`${name}: ${args[0]}`);
      const options = { cwd: home, env: { ...service.env, STRETTO_HOME: home } };
      const { status, stdout, stderr } = await stretto(
        [...args, "--tools", join(folder, "tools.json"), "--json"],
        options,
      );
      if (status !== 0) throw new Error(stderr);
      return JSON.parse(stdout);
    };
    try {
      const { arbiter } = await run("learn", "--sessions", train, "--oracle", "jev", "--out", "a.flow.json");
      const replay = (decider: string) =>
        run("replay", "--sessions", test, "--flow", "a.flow.json", "--flow-decider", decider);
      const nets = (await Promise.all(["reach", "arbiter"].map(replay))).map(({ net }) => percent(net));
      console.log(`| ${name} | ${nets.join(" | ")} | ${percent(arbiter.net.reach)}, ${percent(arbiter.net.arbiter)} |`);
    } finally {
      await service.close();
      rmSync(home, { recursive: true, force: true });
    }
  };
  await Promise.all(Object.entries(minds).map(measure));
}
