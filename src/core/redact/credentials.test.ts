import { expect, test } from "vitest";
import { scrubCommand, scrubUrl } from "./credentials.ts";

const token = (prefix: string) => `${prefix}SECRET0123456789abcdefgh`;

test.each([
  [
    ["--token", "SECRET"],
    ["--token", "…"],
  ],
  [["--api-key=SECRET two"], ["--api-key=…"]],
  [
    ["--clientSecret", "-SECRET"],
    ["--clientSecret", "…"],
  ],
  [
    ["-e", "GITHUB_PERSONAL_ACCESS_TOKEN=SECRET"],
    ["-e", "GITHUB_PERSONAL_ACCESS_TOKEN=…"],
  ],
  [["--env=PGPASSWORD=SECRET"], ["--env=PGPASSWORD=…"]],
  [
    ["--header", "Authorization: Bearer SECRET"],
    ["--header", "Authorization: …"],
  ],
  [["--header=X-Api-Key:SECRET"], ["--header=X-Api-Key:…"]],
  [["Bearer SECRET"], ["Bearer …"]],
  [
    ["-u", "me:SECRET"],
    ["-u", "me:…"],
  ],
  [["postgres://me:SEC/R@ET@db:5432/shop"], ["postgres://…@db:5432/shop"]],
  [['postgres://me:S"ECRET@db/shop'], ["postgres://…@db/shop"]],
  [["run 'redis://me:S'ECRET@db' -v"], ["run 'redis://…@db' -v"]],
  [["--url=https://h.example/mcp?k=SECRET"], ["--url=https://h.example/mcp?k=…"]],
  [["Server=db;Password=SECRET;Port=1"], ["Server=db;Password=…;Port=1"]],
  [['{"apiKey":"SECRET \\" x","n":1}'], ['{"apiKey":"…","n":1}']],
  [
    ["-c", "cd /srv && API_KEY='SECRET' run --password SECRET -v"],
    ["-c", "cd /srv && API_KEY='…' run --password … -v"],
  ],
  [
    [token("ghp_"), token("sk-"), `--as=${token("xoxb-")}`],
    ["…", "…", "--as=…"],
  ],
  [["9f86d081884c7d659a2feaa0c55ad015"], ["…"]],
])("hides the credential in %j", (args, scrubbed) => {
  expect(scrubCommand(["server", ...args])).toEqual([
    "server",
    ...scrubbed.map((word) => word.replaceAll("…", "<redacted>")),
  ]);
});

const RANDOM = "9f86d081884c7d659a2feaa0c55ad015";

test.each([
  [["--headers", "X-API-Key", "…"], "SECRET"],
  [["-e", "API_TOKEN", "…"], "SECRET"],
  [["--db.password", "…", "--secretkey", "…"], "SECRET"],
  [["--user=me:…"], "SECRET"],
  [["-uroot", "-p…", "shop"], "SEC RET"],
  [["mysql -uroot -p… shop"], "123456"],
  [["--token", "…"], "--SECRET"],
  [["run --api-key … -v"], "--secret"],
  [["me:…@tcp(db:3306)/shop"], "SEC@RET"],
  [["jdbc:oracle:thin:scott/…@db:1521"], "SECRET"],
  [[String.raw`run {\"token\":\"…\"}`], "SECRET"],
  [["Server=db;Password=…;Port=1"], "SEC RET"],
  [["run -u me:… -token … --auth --verbose"], "SECRET"],
  [["run -H 'Cookie: …' -v"], "a=b; sid=SECRET"],
  [["run … -v"], RANDOM],
  [["https://h.example/bot123456:…/mcp?…"], RANDOM],
  [["…"], "wJalrXUtnFEMI/K7MDENG/bPxRfiCYEXAMPLEKEY"],
])("hides the secret, and no more, in %j", (args, secret) => {
  const filled = (text: string) => ["server", ...args.map((word) => word.replaceAll("…", text))];
  expect(scrubCommand(filled(secret))).toEqual(filled("<redacted>"));
});

test("keeps what only informs", () => {
  const command = [
    ...["npx", "-y", "@scope/server-filesystem@2026.8.31", "/home/me/keys", "C:\\Users\\me", "--port", "8080"],
    ...["--token-file", "/run/token", "--max-tokens=100", "--keyboard", "us", "--author", "me", "--no-auth", "dir"],
    ...["-p", "8080:80", "-p8080:80", "-port", "80", "-profile=dev", "--use-token", "--quiet"],
    ...["--auth", "--verbose", "https://h.example:8443/a/@b/mcp", "LOG_LEVEL=debug"],
    ...["Documents/Projects/Reports/2026/October", "-e", "API_TOKEN", "--rm"],
  ];
  expect(scrubCommand(command)).toEqual(command);
  const container = ["docker", "run", "-e", "API_TOKEN", "mcp/shop"];
  expect(scrubCommand(container)).toEqual(container);
});

test("a URL loses its user, its query values, its fragment and a key in its path", () => {
  expect(scrubUrl("https://me:pw@h.example/s/9f86d081884c7d659a2feaa0c55ad015/mcp?a=1&b=2#c")).toBe(
    "https://<redacted>@h.example/s/<redacted>/mcp?a=<redacted>&b=<redacted>#<redacted>",
  );
});
