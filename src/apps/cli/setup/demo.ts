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
import * as story from "./demo-story.ts";

export const demo = commandWith(JSON_FLAG)
  .description(
    "It records, learns and serves a small shop through the real proxy, and leaves your data directory alone.",
  )
  .option("--keep <DIR>", "keep the demo's logs and flow in this new folder, as a data directory", path);

demo.action(async ({ keep, json }) => {
  // An interruption waits for the running proxies, which would otherwise write into the folder after it is removed.
  await interruptible(async (signal) => {
    const home = demoFolder(keep && expandPath(keep));
    if (!json) story.begin();
    const comparison = await runDemo(home, { ...story.PLAN, signal }, json ? {} : story);
    if (json) printJson({ agent: "scripted", ...comparison });
    else story.end(comparison, keep && home);
  });
});

/** The folder to keep, which must be empty, or else a temporary one that is removed when the program ends. */
function demoFolder(keep: string | undefined): string {
  try {
    if (keep && existsSync(keep) && readdirSync(keep).length > 0) throw new Error("it is not empty");
    if (keep) return keep;
    const folder = mkdtempSync(join(tmpdir(), "stretto-demo-"));
    process.once("exit", () => rmSync(folder, { recursive: true, force: true, maxRetries: 3 }));
    return folder;
  } catch (cause) {
    const problem = `cannot keep the demo's files in ${keep ?? tmpdir()}: ${causeOf(cause)}`;
    throw new StrettoError(problem, "Give --keep a new folder.", { cause });
  }
}
