import { appendFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { expect, test, vi } from "vitest";
import { scratch } from "../support/programs.ts";
import { flowFile } from "./support/library.ts";
import { runProxy } from "./support/rig.ts";

const support = (name: string) => fileURLToPath(new URL(`support/${name}`, import.meta.url));
/** Set MEMORY_CALLS=100000 for the long run. */
const CALLS = Number(process.env.MEMORY_CALLS ?? 12_000);
const AT_ONCE = 50;
/**
 * A WeakMap's table keeps the size that it reached between two full collections. Left to the collector's own timing,
 * that alone moves a reading by up to a megabyte.
 */
const CALLS_BETWEEN_COLLECTIONS = 500;
const MAX_GROWTH_BYTES = 2 ** 19;

test("memory is flat while recording and serving one long conversation among many short ones", async () => {
  const contexts = scratch();
  const context = join(contexts, "{session}.jsonl");
  const serving = ["--flow", flowFile(), "--flow-per-session", "1000000"];
  const { child, stderr, status } = runProxy(
    ["--record", scratch(), "--context", context, ...serving, "--", process.execPath, support("bulk-server.mjs")],
    // Code that is compiled late would count as growth.
    { nodeFlags: ["--jitless", "--expose-gc", "--import", support("heap-probe.mjs")] },
  );
  let [sent, answered, served] = [0, 0, 0];
  let wake = () => {};
  child.stdout.setEncoding("utf8").on("data", (chunk: string) => {
    answered += chunk.split("\n").length - 1;
    served += chunk.split("Also looked up").length - 1;
    if (answered === sent) wake();
  });
  const readings = () => stderr.flatMap((line) => /^in use: (\d+)/.exec(line)?.[1] ?? []).map(Number);
  async function collect() {
    const taken = readings().length;
    child.kill("SIGUSR2");
    await vi.waitFor(() => expect(readings()).toHaveLength(taken + 1), 60_000);
    return readings()[taken];
  }
  async function bytesInUseAfter(calls: number) {
    while (sent < calls) {
      appendFileSync(
        join(contexts, "long.jsonl"),
        `${JSON.stringify({ role: "user", content: `about member m${sent}` })}\n`,
      );
      const lines = Array.from({ length: AT_ONCE }, (_, n) => {
        const name = n % 5 ? "get_book" : "get_member";
        const params = { name, arguments: { id: `m${++sent}` }, _meta: { threadId: n % 2 ? `t${sent}` : "long" } };
        return `${JSON.stringify({ id: sent, method: "tools/call", params })}\n`;
      });
      child.stdin.write(lines.join(""));
      await new Promise<void>((resolve) => (wake = resolve));
      if (sent % CALLS_BETWEEN_COLLECTIONS === 0) await collect();
    }
    // The least of a few readings leaves out records that are still on their way to the disk.
    return Math.min(await collect(), await collect(), await collect());
  }
  const early = await bytesInUseAfter(CALLS / 2);
  const late = await bytesInUseAfter(CALLS);
  console.log(`${early} bytes in use after ${CALLS / 2} calls, ${late} after ${CALLS}`);
  expect(late - early).toBeLessThan(MAX_GROWTH_BYTES);
  expect(served).toBeGreaterThan(CALLS / 10);
  child.stdin.end();
  expect(await status).toBe(0);
}, 1_800_000);
