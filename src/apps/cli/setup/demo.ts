import { existsSync, mkdtempSync, readdirSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expandPath } from "../../../storage/files/home.ts";
import { causeOf, StrettoError } from "../../../util/errors.ts";
import { runDemo } from "../../demo/run.ts";
import { commandWith } from "../../terminal/command.ts";
import { interruptible } from "../../terminal/exit.ts";
import { printJson } from "../../terminal/output.ts";
import { JSON_FLAG, path } from "../shared/flags.ts";
import { DemoStory } from "./demo-story.ts";

const PLAN = { recorded: 10, shadow: 0, compared: 4 };

export const demo = commandWith(JSON_FLAG)
  .description(
    "It records, learns and serves a small shop through the real proxy, and leaves your data directory alone.",
  )
  .option("--keep <DIR>", "keep the demo's logs and flow in this new folder, as a data directory", path);

demo.action(async ({ keep, json }) => {
  const story = json ? undefined : new DemoStory(PLAN);
  // An interruption waits for the running proxies, which would otherwise write into the folder after it is removed.
  await interruptible(async (signal) => {
    const home = keep === undefined ? temporaryFolder() : emptyFolder(expandPath(keep));
    story?.begin();
    const comparison = await runDemo(home, { ...PLAN, signal }, story);
    if (story) story.end(comparison, keep === undefined ? undefined : home);
    else printJson({ agent: "scripted", ...comparison });
  });
});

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
