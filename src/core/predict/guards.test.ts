import { expect, test } from "vitest";
import { PathGuard } from "./guards.ts";

test.each([
  ".env",
  "/r/.env.local",
  "/r/prod.env",
  "/home/a/.ssh/config",
  "C:\\Users\\a\\.aws\\config",
  "/r/server.PEM",
  "/r/id_ed25519",
  "/r/credentials.json",
  "/r/.git/config",
  "/r/docs/../../etc/hosts",
  "file:///r/%2Eenv",
  "HEAD:.env",
  "/r/client_secret_1234.apps.example.com.json",
  "/r/secrets.prod.yaml",
  "/r/credentials-dev.json",
  "/r/credentials.json.bak",
  "/r/My Passwords.xlsx",
  "/r/server.key~",
  "/r/certs.p12.gz",
  "/etc/ssh/ssh_host_rsa_key",
  "/proc/self/environ",
  "https://example.com/get?file=server.pem&raw=1",
])("%s is never passed, alone or inside a list", (path) => {
  expect(new PathGuard().allows({ path })).toBe(false);
  expect(new PathGuard().allows({ options: { paths: ["/r/a.txt", path] } })).toBe(false);
});

test.each([
  "/r/a.txt",
  "./docs/keys.md",
  "/r/token_counts.csv",
  "/r/secretary.json",
  "/r/src/password-form.tsx",
  "/r/docs/secrets.md",
  "#W12",
  "ann@example.com",
  "1.5",
  "https://example.com/a?b=c",
  "secrets",
  "Wait... what?",
])("%s is allowed", (value) => expect(new PathGuard().allows({ value })).toBe(true));

test("a hidden folder that the agent works in is allowed, but not the secrets and hidden files in it", () => {
  const guard = new PathGuard();
  guard.agentUsed({ path: "/home/a/.notes/work" });
  guard.agentUsed({ path: "/home/a/.ssh" });
  const allowed = (path: string) => guard.allows({ path });
  expect(["/home/a/.notes/work/a.md", "/home/a/.notes/b.md"].map(allowed)).toEqual([true, true]);
  const refused = ["/home/a/.notes/.env", "/home/a/.notes/.draft", "/home/b/.notes/a.md", "/home/a/.ssh/config"];
  expect(refused.filter(allowed)).toEqual([]);
});

test("the user's patterns match at any depth, and a folder covers what is in it", () => {
  const guard = new PathGuard(["*.log", "private/", "/r/hr/**"]);
  const paths = ["/r/a.log", "a.LOG", "/r/private/x/y.md", "C:\\r\\private\\y.md", "/r/hr/pay.csv", "/r/public/y.md"];
  expect(paths.filter((path) => guard.allows({ path }))).toEqual(["/r/public/y.md"]);
});

test.each([
  ["~/private", "/home/u/private/a.txt"],
  ["file:///srv/hr/**", "file:///srv/hr/pay.csv"],
  ["db://prod/*", "db://prod/users"],
  ["C:\\hr", "C:\\hr\\a.txt"],
  ["C:/hr/**", "C:\\hr\\a.txt"],
  ["../hr", "/x/hr/a.txt"],
  ["R&D", "/a/R&D/plan.txt"],
  ["*#draft*", "/a/b#draft1"],
  ["my files (old)", "/a/my files (old)/b"],
  ["report-?.{md,txt}", "/a/report-1.txt"],
])("the pattern %s excludes %s", (glob, path) => {
  expect([path, "/srv/other/b.txt"].map((value) => new PathGuard([glob]).allows({ value }))).toEqual([false, true]);
});
