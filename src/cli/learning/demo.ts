import { existsSync, mkdtempSync, readdirSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { Command } from "commander";
import { causeOf, StrettoError } from "../../base/errors.ts";
import { expandPath } from "../../store/home.ts";
import { jsonOption, withExamples } from "../options.ts";
import { print } from "../output.ts";

const PLAN = { recorded: 10, shadow: 0, compared: 4 };

export function demoCommand(): Command {
  const command = new Command("demo")
    .description("watch stretto record, learn and serve a small shop; needs no key, network or config")
    .option("--keep <DIR>", "keep the demo's logs and flow in this new folder")
    .addOption(jsonOption());
  return withExamples(command, "stretto demo", "stretto demo --keep demo-data").action(run);
}

async function run({ keep, json }: { keep?: string; json?: boolean }): Promise<void> {
  const [{ runDemo }, { DemoStory }] = await Promise.all([import("../../demo/run.ts"), import("./demo-story.ts")]);
  const home = keep === undefined ? temporaryFolder() : emptyFolder(expandPath(keep));
  // An interruption waits for the running proxies, which would otherwise write into the folder after it is removed.
  const interruption = new AbortController();
  process.once("SIGINT", () => interruption.abort(130)).once("SIGTERM", () => interruption.abort(143));
  const { signal } = interruption;
  const story = json ? undefined : new DemoStory(PLAN);
  try {
    story?.begin();
    const comparison = await runDemo(home, { ...PLAN, signal }, story);
    if (story) story.end(comparison, keep === undefined ? undefined : home);
    else print(JSON.stringify({ agent: "scripted", ...comparison }, null, 2));
  } catch (error) {
    if (!signal.aborted) throw error;
    process.exitCode = signal.reason;
  }
}

/** It is removed when the program ends. */
function temporaryFolder(): string {
  const folder = attempt("make a temporary folder", () => mkdtempSync(join(tmpdir(), "stretto-demo-")));
  process.once("exit", () => rmSync(folder, { recursive: true, force: true, maxRetries: 3 }));
  return folder;
}

function emptyFolder(path: string): string {
  if (!existsSync(path) || attempt(`use ${path}`, () => readdirSync(path)).length === 0) return path;
  throw new StrettoError(`cannot keep the demo's files in ${path}: it is not empty`, "Give a new folder.");
}

function attempt<Result>(action: string, work: () => Result): Result {
  try {
    return work();
  } catch (cause) {
    throw new StrettoError(`cannot ${action}: ${causeOf(cause)}`, "Give --keep a new folder.", { cause });
  }
}
