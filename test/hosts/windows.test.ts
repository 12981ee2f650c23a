// The branches for Windows, run here with only `process.platform` changed. None of this ran on Windows itself.
import { execFileSync } from "node:child_process";
import { readdirSync, readFileSync, rmSync } from "node:fs";
import { rename } from "node:fs/promises";
import { join } from "node:path";
import { afterEach, beforeEach, expect, test, vi } from "vitest";
import { planHookInstall } from "../../src/host-config/hooks.ts";
import { HOSTS } from "../../src/hosts/known.ts";
import { writeFileAtomically } from "../../src/storage/files/atomic.ts";
import { dataLayout } from "../../src/storage/files/home.ts";
import { scratch } from "../support/programs.ts";
import { folderOf } from "../support/sessions.ts";

vi.mock("node:fs/promises", { spy: true });

beforeEach(() => void vi.spyOn(process, "platform", "get").mockReturnValue("win32"));
afterEach(() => {
  vi.restoreAllMocks();
  vi.unstubAllEnvs();
});

test.each([
  ["C:\\Program Files\\nodejs\\node.exe", "Ann's data", "node"],
  ["C:\\tools\\node.exe", "$data", "C:/tools/node.exe"],
])(
  "with %s, Claude Code's hook is one command line, since Cursor runs it without its args",
  async (node, data, program) => {
    vi.spyOn(process, "execPath", "get").mockReturnValue(node);
    const layout = dataLayout(join(scratch(), data));
    const { edited } = await planHookInstall(HOSTS["claude-code"], layout);
    const hook: any = edited.get(["hooks", "Stop", 0, "hooks", 0]);
    expect(hook.args).toBeUndefined();
    vi.restoreAllMocks();
    const words = execFileSync("/bin/sh", ["-c", `printf '%s\\n' ${hook.command}`], { encoding: "utf8" });
    expect(words.trim().split("\n")).toEqual([
      program,
      expect.stringMatching(/stretto-hook\.cjs$/),
      "claude-code",
      layout.context,
    ]);
  },
);

test("a rename is tried again while another program has the file open", async () => {
  const folder = scratch();
  for (const code of ["EPERM", "EBUSY"]) vi.mocked(rename).mockRejectedValueOnce(Object.assign(new Error(), { code }));
  await writeFileAtomically(join(folder, "a.json"), "new");
  expect([readFileSync(join(folder, "a.json"), "utf8"), readdirSync(folder)]).toEqual(["new", ["a.json"]]);
});

test("Claude Desktop's packaged config comes first, and the one in APPDATA counts while that is missing", () => {
  const [own, usual] = ["Local/Packages/Claude_x/LocalCache/Roaming", "Roaming"].map(
    (folder) => `${folder}/Claude/claude_desktop_config.json`,
  );
  const home = folderOf({ [own]: "{}", [usual]: "{}" });
  vi.stubEnv("LOCALAPPDATA", join(home, "Local")).stubEnv("APPDATA", join(home, "Roaming"));
  const found = [own, usual].map((file) => {
    const path = HOSTS["claude-desktop"].userConfig();
    rmSync(join(home, file));
    return path;
  });
  expect([...found, HOSTS["claude-desktop"].userConfig()]).toEqual([own, usual, own].map((file) => join(home, file)));
});
