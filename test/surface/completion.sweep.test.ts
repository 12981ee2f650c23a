import { spawnSync } from "node:child_process";
import { writeFileSync } from "node:fs";
import { delimiter, join } from "node:path";
import { describe, expect, test } from "vitest";
import { STRETTO, stretto } from "../support/programs.ts";
import { folderOf } from "../support/sessions.ts";

const cwd = folderOf({ "a.flow.json": "", "data/logs/shop/a": "", "data/logs/$(touch ran)/a": "" });
writeFileSync(join(cwd, "data/stretto"), `#!/bin/sh\nexec "${process.execPath}" "${STRETTO}" "$@"\n`, { mode: 0o755 });
const env = {
  ...process.env,
  HOME: join(cwd, "data"),
  STRETTO_HOME: join(cwd, "data"),
  PATH: join(cwd, "data") + delimiter + process.env.PATH,
};
const shell = (name: string, ...args: string[]) =>
  spawnSync(name, args, { cwd, encoding: "utf8", env, timeout: 120_000 });

function has(name: string): boolean {
  const found = !shell(name, "--version").error;
  if (!found) console.warn(`Skipping the completion tests of ${name}, which is not installed.`);
  return found;
}

const SCRIPT = "data/script";
const write = async (name: string) => writeFileSync(join(cwd, SCRIPT), (await stretto(["completion", name])).stdout);

const COMPLETERS = {
  bash: `source ${SCRIPT}; read -ra COMP_WORDS <<< "$1"; [[ $1 == *" " ]] && COMP_WORDS+=("")
    COMP_CWORD=$((\${#COMP_WORDS[@]} - 1)); _stretto "\${COMP_WORDS[0]}"; printf '%s\\n' "\${COMPREPLY[@]}"`,
  fish: `source ${SCRIPT}; complete -C $argv[-1]`,
};

const CASES: [string, string[]][] = [
  ["stretto flow-", ["flow-diff", "flow-show"]],
  ["stretto hook ", ["install", "uninstall"]],
  ["stretto hook install --host cl", ["claude-code", "claude-desktop"]],
  ["stretto learn --ses", ["--sessions"]],
  ["stretto learn ", ["$(touch ran)", "shop"]],
  ["stretto learn --out a.", ["a.flow.json"]],
  ["stretto learn --out x sh", ["shop"]],
  ["stretto learn --turn-cost ", []],
  ["stretto learn --sessions x a.", ["a.flow.json"]],
  ["stretto learn --no-features sh", ["shop"]],
  ["stretto tools -- node a.", ["a.flow.json"]],
  ["stretto completion z", ["zsh"]],
  ["stretto-proxy --flow-decider ", ["arbiter", "habit", "reach"]],
  ["stretto-console --read", ["--read-only"]],
];

describe.each(Object.entries(COMPLETERS))("%s", (name, completer) => {
  test.runIf(has(name))("completes commands, flags, choices, files and servers, and runs no name", async () => {
    await write(name);
    for (const [line, expected] of CASES) {
      const { stdout, stderr } = shell(name, "-c", completer, name, line);
      const offered = stdout.split("\n").map((row) => row.split("\t")[0]);
      expect({ line, stderr, offered: offered.filter(Boolean).sort() }).toEqual({
        line,
        stderr: "",
        offered: expected,
      });
    }
  });
});

test.runIf(has("zsh"))("zsh takes the script for all three programs", async () => {
  await write("zsh");
  const check = `autoload compinit; compinit -uD; source ${SCRIPT}; print \${(ko)_comps[(I)stretto*]}`;
  expect(shell("zsh", "-fc", check)).toMatchObject({ stdout: "stretto stretto-console stretto-proxy\n", stderr: "" });
});

/** Types each line and a Tab into an interactive zsh, and prints what the line has become. */
const ZSH_TYPIST = String.raw`zmodload zsh/zpty; zpty z zsh -fi
  zpty -w z 'autoload compinit; compinit -uD; eval "$(stretto completion zsh)"'
  zpty -w z 'keep() { print -r -- $BUFFER >> data/lines; BUFFER= }; zle -N keep; bindkey "^T" keep; print READY$?'
  zpty -r z out '*READY0*'
  for line; do zpty -wn z $line$'\t\x14'; done
  zpty -w z 'print DONE$((1+1))'; zpty -r z out '*DONE2*'; cat data/lines`;

test.runIf(has("zsh"))("zsh completes commands, flags, choices, files and servers, and quotes a name", () => {
  const lines = {
    "stretto flow-s": "stretto flow-show ",
    "stretto learn --ses": "stretto learn --sessions ",
    "stretto learn --out a.": "stretto learn --out a.flow.json ",
    "stretto learn sh": "stretto learn shop ",
    "stretto flow-show --format=mer": "stretto flow-show --format=mermaid ",
    "stretto-proxy --flow-decider h": "stretto-proxy --flow-decider habit ",
  };
  const { stdout } = shell("zsh", "-fc", ZSH_TYPIST, "zsh", ...Object.keys(lines));
  expect(stdout).toBe(`${Object.values(lines).join("\n")}\n`);
  expect(shell("stretto", "__complete", "zsh", "stretto", "complete", "--", "learn", "$").stdout).toBe(
    "'$(touch ran)'\t\n:4\n",
  );
});
