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
])("%s is never passed, alone or inside a list", (path) => {
  expect(new PathGuard().allows({ path })).toBe(false);
  expect(new PathGuard().allows({ options: { paths: ["/r/a.txt", path] } })).toBe(false);
});

test.each([
  "/r/a.txt",
  "./docs/keys.md",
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
