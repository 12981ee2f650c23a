// The path of docs/guides/rollout.md, through a host's config, the real proxy, a real MCP client and a server process.
import { join } from "node:path";
import { expect, test } from "vitest";
import { APPENDIX_MARKER, appendixHeading } from "../../src/core/sessions/appendix.ts";
import { connect, User } from "../hosts/user.ts";

const SERVER = join(import.meta.dirname, "server.mjs");
const LOANS = "get_member → get_loan(loan_id ← get_member at $.loans[*])";

let visitors = 1000;

/** Starts the host and holds some conversations. Returns the calls that the agent had to make in each. */
async function work(user: User, conversations: number, env = {}): Promise<number[]> {
  const client = await connect("cursor", { ...user.servers("cursor").library, env: { HOME: user.home, ...env } });
  await client.listTools();
  const counts: number[] = [];
  while (counts.length < conversations) {
    const visitor = visitors++;
    let [given, calls] = [[] as string[], 0];
    const ask = async (tool: string, args: Record<string, string>) => {
      const held = given.indexOf(appendixHeading({ tool, args }));
      if (held >= 0) return JSON.parse(given[held + 2]);
      calls++;
      const { content }: any = await client.callTool({
        name: tool,
        arguments: args,
        _meta: { threadId: `t${visitor}` },
      });
      if (content.at(-1).text.startsWith(APPENDIX_MARKER)) given = [...given, ...content.at(-1).text.split("\n")];
      return JSON.parse(content[0].text);
    };
    const { member_id } = await ask("find_member", { email: `reader${visitor}@example.org` });
    const { loans, borrowed } = await ask("get_member", { member_id });
    const [{ ticket }] = await Promise.all((loans ?? borrowed).map((loan_id: string) => ask("get_loan", { loan_id })));
    await ask("renew_loan", { ticket });
    counts.push(calls);
  }
  await client.close();
  return counts;
}

test("record, learn, show, shadow, promote, serve with a holdout, savings, audit; then the server changes", async () => {
  const user = new User();
  user.configure("cursor", { library: { command: process.execPath, args: [SERVER] } });
  /** Runs a command, and gives the one that it says comes next. */
  const step = async (command: string) => {
    const { status, stdout, stderr } = await user.run(command.split(" "));
    return { status, stdout, next: /^Next, .*: stretto (.*)$/m.exec(stderr)?.[1] };
  };
  const servedFlow = () => user.read(".stretto/flows/library.flow.json");

  await user.ok("wrap", "library", "--yes");
  const recorded = await work(user, 10);
  expect(await step("learn library")).toMatchObject({ status: 0, next: "flow-show library" });
  const shown = await step("flow-show library");
  expect(shown.stdout).toContain("loan_id ← get_member at $.loans[*]");
  expect(shown.next).toBe("wrap library --flow --shadow");

  await user.ok(...shown.next.split(" "), "--yes");
  expect(await work(user, 10)).toEqual(recorded);
  const inShadow = servedFlow();
  const promoted = await step("promote library");
  expect(promoted.stdout).toMatch(/^Replayed 10 sessions\.\n\nKept\n/);
  expect(promoted.stdout).toContain(`${LOANS}\n    used 15 of 15 times in 10 sessions`);
  expect([promoted.next, servedFlow()]).toEqual(["wrap library --flow --holdout 0.1", inShadow]);

  await user.ok("wrap", "library", "--flow", "--holdout", "0.5", "--yes");
  const calls = await work(user, 50);
  const served = calls.filter((count) => count === 2).length;
  const savings = JSON.parse(await user.ok("savings", "library", "--price", "3", "--json"));
  expect(savings).toMatchObject({
    verdict: "saves",
    randomised: true,
    conversations: { served, holdout: 50 - served, leftOut: 0 },
    measured: { turns: { holdout: 4, served: 2, saved: 2 }, toolCalls: { served: 2 } },
  });
  expect(savings.measured.money.saved).toBeGreaterThan(0);
  expect(await step("audit library")).toMatchObject({ status: 0, stdout: expect.stringContaining("still fits") });

  await work(user, 3, { RENAMED: "1" });
  const drifted = await step("audit library");
  expect(drifted).toMatchObject({ status: 1, next: "learn library" });
  expect(drifted.stdout).toContain(`${LOANS} no longer resolves`);
}, 180_000);
