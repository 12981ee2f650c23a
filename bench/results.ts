// What finding a result's values costs, as ratios to plain JSON parsing in the same run.
import { stringify } from "yaml";
import { parseJson } from "../src/core/json/json.ts";
import { viewsOf } from "../src/core/results/views.ts";
import { AWKWARD_RESULTS, filled } from "./support/awkward.ts";

function records(count: number) {
  return Array.from({ length: count }, (_, index) => ({
    id: `k${1000 + index}`,
    title: "A short title",
    size: index + 0.5,
    open: index % 2 === 0,
    tags: ["red", "green"],
  }));
}

/** The least of several timings, since a busy machine only ever adds to one. */
function milliseconds(work: () => unknown, repeats = 1): number {
  const timings = Array.from({ length: 5 }, () => {
    const start = performance.now();
    for (let count = 0; count < repeats; count++) work();
    return (performance.now() - start) / repeats;
  });
  return Math.min(...timings);
}

function compare(title: string, baseline: string, texts: Record<string, string>, repeats: number): void {
  const unit = milliseconds(() => parseJson(baseline), repeats);
  console.log(`\n${title} (1× is ${unit.toPrecision(2)} ms)\n\n| Result | Time |\n|---|--:|`);
  for (const [name, text] of Object.entries(texts)) {
    const ratio = milliseconds(() => viewsOf({ text, failed: false }), repeats) / unit;
    console.log(`| ${name} | ${ratio.toFixed(1)}× |`);
  }
}

const twenty = records(20);
const ordinary = {
  JSON: JSON.stringify(twenty),
  "JSON Lines": twenty.map((record) => JSON.stringify(record)).join("\n"),
  "Python literal": JSON.stringify(twenty).replaceAll('"', "'"),
  YAML: stringify(twenty),
  "labelled lines": twenty.map(({ id, title }) => `Id: ${id}, Title: ${title}`).join("\n"),
  "tagged lines": twenty.map(({ id }) => `[FILE] ${id}.txt`).join("\n"),
};

compare("Results of 20 records, against parsing them as JSON", ordinary.JSON, ordinary, 200);
const large = filled(`${JSON.stringify(twenty).slice(1, -1)},`, "[", "0]");
compare("Awkward results of up to 4 MiB, against parsing 4 MiB of ordinary JSON", large, AWKWARD_RESULTS, 1);
