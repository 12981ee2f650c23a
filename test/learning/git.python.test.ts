// The whole loop on the reference git server, which is a Python program.
import { execFileSync } from "node:child_process";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { times } from "../support/episodes.ts";
import { ROOT, scratch } from "../support/programs.ts";
import { learnFrom, session } from "./sessions.ts";

const PACKAGE = "mcp-server-git==2026.10.19";
const VENV = join(ROOT, ".cache", PACKAGE.replace("==", "-"));
const SERVER = [join(VENV, "bin/mcp-server-git")];

function repository(name: string, commits: number) {
  const repo_path = scratch();
  const git = (...args: string[]) =>
    execFileSync("git", ["-C", repo_path, "-c", "user.name=Test", "-c", "user.email=test@example.com", ...args], {
      encoding: "utf8",
    });
  git("init", "-q");
  for (let i = 0; i < commits; i++) git("commit", "-q", "--allow-empty", "-m", `Change ${i} of ${name}`);
  return { repo_path, newest: git("rev-parse", "HEAD").trim() };
}

test("read the log, then show the newest commit: learned from five repositories, and served in a sixth", async () => {
  if (!existsSync(SERVER[0])) {
    execFileSync("python3", ["-m", "venv", VENV]);
    execFileSync(join(VENV, "bin/pip"), ["install", "--quiet", PACKAGE]);
  }
  const logs = scratch();
  await Promise.all(
    times(5, (i) =>
      session(["--record", logs], SERVER, {}, async (call) => {
        const { repo_path, newest } = repository(`project ${i}`, 2 + 2 * i);
        await call("git_log", { repo_path });
        await call("git_show", { repo_path, revision: newest });
      }),
    ),
  );
  await session(await learnFrom(logs), SERVER, {}, async (call) => {
    const { repo_path, newest } = repository("another", 5);
    const [, added] = await call("git_log", { repo_path });
    expect(added.match(/^git_show .*/gm)).toEqual([`git_show ${JSON.stringify({ repo_path, revision: newest })}:`]);
    expect(added).toContain("Change 4 of another");
  });
});
