// How `stretto redact` scales with the number of sessions, and what survives it in retail's test episodes.
import { execFileSync } from "node:child_process";
import { existsSync, mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { call, log, SALT, said, writeLogs } from "../test/privacy/logs.ts";
import { ROOT, STRETTO } from "../test/support/programs.ts";
import { NAMED_FIELDS, survivors } from "./redact/survivors.ts";

const SESSIONS = [200, 2000];
const RUNS = Number(process.argv[2] ?? 3);
const RETAIL = join(ROOT, "../shared/corpus/retail");

const folder = mkdtempSync(join(tmpdir(), "stretto-bench-"));

/** Makes the command tell its processor time, which other work on the machine disturbs far less than the clock. */
const TELL_TIME =
  "data:text/javascript,process.on('exit', () => console.log(process.cpuUsage().user + process.cpuUsage().system))";

function redact(sessions: string, flags: string[]) {
  const out = mkdtempSync(join(folder, "copy-"));
  const env = { ...process.env, STRETTO_REDACT_SALT: SALT };
  const args = ["--import", TELL_TIME, STRETTO, "redact", "--sessions", sessions, "--out", out, ...flags];
  const start = performance.now();
  const printed = execFileSync(process.execPath, args, { env, encoding: "utf8" });
  return {
    out,
    elapsed: (performance.now() - start) / 1e3,
    processor: Number(printed.trim().split("\n").at(-1)) / 1e6,
  };
}

/** Every session brings new ids and phrases, so the table of values grows with the sessions. */
function session(index: number) {
  const user = `user_${index >> 1}`;
  const orders = Array.from({ length: 6 }, (_, order) => `#K${index}x${order}`);
  const items = (order: string) =>
    Array.from({ length: 4 }, (_, item) => ({ name: `Desk lamp ${order.slice(1)} ${item}`, price: index + item / 8 }));
  return log(
    said(`Hello, I am ${user} and I would like to return the desk lamp from ${orders[0]}.`),
    call("get_user", { user_id: user }, { email: `${user}@example.com`, address: `${index} Elm Street`, orders }),
    ...orders.map((id) => call("get_order", { id }, { id, status: "sent", items: items(id) })),
  );
}

function scaling(): void {
  const inputs = SESSIONS.map((count) =>
    writeLogs(
      join(folder, `logs-${count}`),
      Array.from({ length: count }, (_, i) => session(i)),
    ),
  );
  const flags = ["--count-by", "user_id", "--hash-field", "address"];
  const runs = Array.from({ length: RUNS }, () => inputs.map((input) => redact(input, flags)));
  console.log(`| Seconds | ${SESSIONS.map((count) => `${count} sessions`).join(" | ")} | Ratio |\n|---|--:|--:|--:|`);
  for (const measure of ["processor", "elapsed"] as const) {
    // A busy machine only ever adds to a timing.
    const [few = 0, many = 0] = inputs.map((_, size) => Math.min(...runs.map((run) => run[size]?.[measure] ?? 0)));
    console.log(`| ${measure} | ${few.toFixed(1)} | ${many.toFixed(1)} | ${(many / few).toFixed(1)}× |`);
  }
}

function survival(): void {
  const original = join(RETAIL, "test.jsonl.gz");
  const settings = [[], ["--count-by", "user_id"], ["--count-by", "user_id", "--hash-field", NAMED_FIELDS]];
  const columns = settings.map((flags) =>
    survivors(original, join(redact(original, ["--tools", join(RETAIL, "tools.json"), ...flags]).out, "test.jsonl.gz")),
  );
  console.log("\n| Kind | Values | Left by default | With `--count-by` | And `--hash-field` |\n|---|--:|--:|--:|--:|");
  for (const [row, { kind, values }] of (columns[0] ?? []).entries()) {
    console.log(`| ${kind} | ${values} | ${columns.map((column) => column[row]?.left.length).join(" | ")} |`);
  }
}

try {
  scaling();
  if (existsSync(RETAIL)) survival();
  else console.error("Skipping the table of what survives, which needs ../shared/corpus.");
} finally {
  rmSync(folder, { recursive: true, force: true });
}
