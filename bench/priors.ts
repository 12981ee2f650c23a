// Learns the weights that every flow starts from, on the corpus, and checks them by leaving each domain out.
// With `write`, it replaces src/core/learn/starting-weights.ts.
import { existsSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { DEFAULT_COSTS, netTurns } from "../src/core/flows/costs.ts";
import { BASE_RATE } from "../src/core/flows/evidence.ts";
import { MESSAGE_SITE, type ScoringMode } from "../src/core/flows/format.ts";
import { sortedRecord } from "../src/core/learn/counts.ts";
import { Examples } from "../src/core/learn/examples.ts";
import { fit } from "../src/core/learn/fit.ts";
import { type LearnOptions, learnFlow } from "../src/core/learn/learn.ts";
import { allEpisodes, fileStore } from "../src/storage/sessions/store.ts";
import { groupBy } from "../src/util/collections.ts";
import { percent } from "../src/util/text.ts";
import { ROOT } from "../test/support/programs.ts";
import { markdownTable } from "./support/markdown.ts";

const CORPUS = join(ROOT, "../shared/corpus");
const REPEATS_PER_TASK = 3;

/** Nine domains are few, so the fit is pulled toward what common sense says of any agent. */
const GUESSES = {
  "named.value": 2.25,
  "named.label": 1.5,
  "other-named.value": -3,
  "other-named.label": -1.5,
  "tool-named.none": -0.75,
  "tool-named.fully": 0.75,
  "stale.read": -1.5,
  "stale.looked-up": -1.5,
  "stale.source": -3,
  "source.before-write": -1.5,
  "source-age.4+": -0.75,
  "source-chance.low": -1.5,
  "said.doubtful": -1.5,
  "said.possible": -0.5,
  "said.likely": 0.5,
  "said.sure": 1.5,
};

/** These keep their guesses. Some agents check their writes, but a flow must see its own agent do so. */
const AFTER_A_WRITE = /^stale\.|before-write/;

/** Evidence that names a tool, a word or a field stays within its domain. */
const PRIOR = {
  means: GUESSES,
  sharedPull: (fact: string) =>
    fact.includes(":") && fact !== `after:${MESSAGE_SITE}` ? undefined : AFTER_A_WRITE.test(fact) ? 1000 : 5,
  groupPull: (fact: string) => (fact === BASE_RATE ? 1 : 3),
  ownPull: (fact: string) => (fact === BASE_RATE ? 1 : 5),
};

if (!existsSync(CORPUS)) {
  console.error("Skipping, since the corpus is not beside this checkout.");
  process.exit();
}

const names = readdirSync(CORPUS).filter((name) => existsSync(join(CORPUS, name, "tools.json")));
const domains = await Promise.all(
  names.map(async (name) => {
    const all = await allEpisodes(fileStore([join(CORPUS, name, "train.jsonl.gz")], { onWarning: console.error }));
    const episodes = [...groupBy(all.episodes, ({ task }) => task).values()].flatMap((runs) =>
      runs.slice(0, REPEATS_PER_TASK),
    );
    const { tools } = JSON.parse(readFileSync(join(CORPUS, name, "tools.json"), "utf8"));
    const net = (options: Partial<LearnOptions>) => {
      const {
        saved = 0,
        detours = 0,
        turns = 1,
      } = learnFlow(episodes, { tools, ...options }).estimates.with_conversation ?? {};
      return percent(netTurns(DEFAULT_COSTS, saved, detours) / turns);
    };
    return { name, net };
  }),
);

const taught: { domain: string; mode: ScoringMode; examples: Examples }[] = [];
const guessed = domains.map(({ name: domain, net }) => {
  const options: Partial<LearnOptions> = {
    startingWeights: { with_conversation: GUESSES, without_conversation: GUESSES },
    onExamples: (mode, examples) => taught.push({ domain, mode, examples }),
  };
  net({ ...options, onPrompt: true });
  return net(options);
});

function startingWeights(leftOut?: string) {
  const fitted = (mode: ScoringMode) => {
    const pooled = new Examples();
    for (const [i, { domain, examples }] of taught.entries()) {
      if (domain === leftOut || taught[i].mode !== mode) continue;
      for (const [binding, rows] of examples.byBinding)
        pooled.byBinding.set(`${i} ${binding}`, { ...rows, group: domain });
    }
    const seen = new Set([...pooled.byBinding.values()].flatMap(({ facts }) => [...facts.keys()]));
    return sortedRecord(
      Object.entries(fit(pooled, PRIOR).shared).filter(([fact, weight]) => seen.has(fact) && weight !== 0),
    );
  };
  return { with_conversation: fitted("with_conversation"), without_conversation: fitted("without_conversation") };
}

if (process.argv[2] === "write") {
  const comment =
    "// Written by `npm run bench -- priors write`: where the shared weights start, in log-odds, before any session.";
  const source = `${comment}\nexport const STARTING_WEIGHTS = ${JSON.stringify(startingWeights(), null, 2)};\n`;
  writeFileSync(join(ROOT, "src/core/learn/starting-weights.ts"), source);
}
const rows = domains.map(({ name, net }, i) => [name, guessed[i], net({ startingWeights: startingWeights(name) })]);
console.log(markdownTable([["Net, cross-validated by task", "From guesses", "From the other domains"], ...rows]));
