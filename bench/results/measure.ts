// Times each build's search of results for values, in one process, and prints the milliseconds as JSON.
import { readdirSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { parseJson } from "../../src/core/json/json.ts";
import type { ToolResult } from "../../src/core/sessions/episode.ts";
import { AWKWARD_RESULTS, filled } from "../support/awkward.ts";
import { BUILDS } from "../support/builds.ts";

const SAMPLES = 6;
/** Enough for the engine to have compiled the code that a small result runs. */
const WARMING_SAMPLES = 30;
const SAMPLE_MS = 40;

/** A build's own `viewsOf`, in whichever folder it keeps that. */
async function viewsIn(build: string): Promise<(result: ToolResult) => unknown> {
  const names = readdirSync(join(build, "src"), { recursive: true, encoding: "utf8" });
  const name = names.find((name) => name.endsWith(join("results", "views.ts"))) ?? "";
  return (await import(pathToFileURL(join(build, "src", name)).href)).viewsOf;
}

const readers = await Promise.all(BUILDS.map(viewsIn));

function records(count: number) {
  return Array.from({ length: count }, (_, index) => ({
    id: `k${1000 + index}`,
    title: "A short title",
    size: index + 0.5,
    open: index % 2 === 0,
    tags: ["red", "green"],
  }));
}

function timed(work: () => unknown, repeats: number): number {
  const start = performance.now();
  for (let count = 0; count < repeats; count++) work();
  return (performance.now() - start) / repeats;
}

/** They take turns, and each gets the least of its timings, since a busy machine only ever adds to one. */
function milliseconds(works: (() => unknown)[], samples: number): number[] {
  const least = works.map(() => Infinity);
  for (let sample = 0; sample < samples; sample++) {
    const repeats = Math.ceil(SAMPLE_MS / Math.min(...least, SAMPLE_MS));
    for (const at of sample % 2 ? [...works.keys()].reverse() : works.keys())
      least[at] = Math.min(least[at], timed(works[at], repeats));
  }
  return least;
}

export type Group = ReturnType<typeof groupOf>;

function groupOf(title: string, baseline: string, texts: Record<string, string>, samples: number) {
  const [unitMs] = milliseconds([() => parseJson(baseline)], samples);
  const rows = Object.entries(texts).map(([name, text]) => ({
    name,
    ms: milliseconds(
      readers.map((viewsOf) => () => viewsOf({ text, failed: false })),
      samples,
    ),
  }));
  return { title, unitMs, rows };
}

const twenty = records(20);
const ordinary = {
  JSON: JSON.stringify(twenty),
  "JSON Lines": twenty.map((record) => JSON.stringify(record)).join("\n"),
  "Python literal": JSON.stringify(twenty).replaceAll('"', "'"),
  // Written without the library, which would then be compiled for other work in this build than in another.
  YAML: twenty
    .map(({ tags, ...fields }) => [
      ...Object.entries(fields).map(([key, value]) => `${key}: ${value}`),
      "tags:",
      ...tags.map((tag) => `  - ${tag}`),
    ])
    .map((lines) => `- ${lines.join("\n  ")}\n`)
    .join(""),
  "labelled lines": twenty.map(({ id, title }) => `Id: ${id}, Title: ${title}`).join("\n"),
  "tagged lines": twenty.map(({ id }) => `[FILE] ${id}.txt`).join("\n"),
};

const large = filled(`${JSON.stringify(twenty).slice(1, -1)},`, "[", "0]");
const groups = [
  groupOf("Results of 20 records, against parsing them as JSON", ordinary.JSON, ordinary, WARMING_SAMPLES),
  groupOf("Awkward results of up to 4 MiB, against parsing 4 MiB of ordinary JSON", large, AWKWARD_RESULTS, SAMPLES),
];
console.log(JSON.stringify(groups));
