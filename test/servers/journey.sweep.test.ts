// From wrapping three servers to the whole agent's saving, with the built programs.
import { mkdirSync } from "node:fs";
import { join } from "node:path";
import { expect, test, vi } from "vitest";
import { seededRandom } from "../../src/util/random.ts";
import { connect, User } from "../hosts/user.ts";
import { flowFile, FLOW as LIBRARY_FLOW } from "../proxy/support/library.ts";
import { work } from "./support/agent.ts";
import { chainOf, delivered, type OfficeCall, readsFor, SERVERS } from "./support/office.ts";
import { officeEntries } from "./support/rigs.ts";

const SHARES = ["--share", "desk:crm", "--share", "crm:billing"];

function newUser(): User {
  const user = new User("home");
  user.configure("claude-desktop", officeEntries());
  mkdirSync(join(user.data, "context"), { recursive: true, mode: 0o700 });
  return user;
}

/** Runs the host, with all three servers. */
async function session<Result>(
  user: User,
  act: (call: (call: OfficeCall, name?: string) => Promise<any>) => Promise<Result>,
) {
  const entries = user.servers("claude-desktop");
  const clients = await Promise.all(SERVERS.map((server) => connect("claude-desktop", entries[server])));
  await Promise.all(clients.map((client) => client.listTools()));
  const done = await act(async ([server, name, id], sessionId) => ({
    result: await clients[SERVERS.indexOf(server)].callTool({
      name,
      arguments: { id },
      _meta: sessionId ? { sessionId } : undefined,
    }),
  }));
  await Promise.all(clients.map((client) => client.close()));
  return done;
}

const converse = (user: User, from: number, count: number) =>
  session(user, async (call) => {
    const random = seededRandom(from);
    for (let n = from; n < from + count; n++)
      await work(call, `conversation-number-${n}`, join(user.data, "context"), random);
  });

/** Proxies find each other a moment after they start, and some conversations are held out. */
async function bringsChain(call: (call: OfficeCall, name: string) => Promise<any>, wanted = chainOf): Promise<void> {
  let n = 0;
  const brings = async () => {
    const id = `t${++n}`;
    expect(delivered(await call(readsFor(id)[0], `one-more-conversation-${n}`))).toEqual(wanted(id));
  };
  await vi.waitFor(brings, { timeout: 30_000, interval: 500 });
}

test("record, learn, shadow, promote, serve and measure, as one agent", { timeout: 600_000 }, async () => {
  const user = newUser();
  await user.ok("wrap", "--yes");
  await converse(user, 0, 11);
  // Nothing names this one, so its logs are joined by the host's process and the time.
  await session(user, async (call) => {
    for (const read of readsFor("nameless")) await call(read);
  });
  const recorded = await user.ok("status");
  expect(recorded).toContain("The whole agent: 12 conversations.");
  expect(recorded).toMatch(/billing, crm, desk: .*\n {2}stretto learn \S*billing\+crm\+desk/);
  const outlook = await user.ok("phase0");
  expect(outlook).toMatch(/--share desk:crm +not allowed, would add/);
  expect(outlook).toContain("Worth trying only if values may cross");
  expect((await user.run(["learn", "--share", "desk:crn"])).stderr).toContain("Did you mean desk:crm?");

  expect(await user.ok("learn", ...SHARES)).toMatch(/Learned 2 lookups/);
  expect(await user.ok("flow-show", "billing+crm+desk")).toMatch(/Look twice.*Values from desk are sent to crm/s);
  expect((await user.run(["wrap", "crm", "--flow", "--yes"])).stderr).toContain("stretto wrap billing crm desk --flow");
  const shadowing = await user.ok("wrap", "desk", "crm", "billing", "--flow", "--shadow", "--yes");
  expect(shadowing).toContain("lookups may send billing values from crm");
  expect(shadowing.match(/stretto promote .*/g)).toHaveLength(1);
  await converse(user, 100, 14);
  expect(await user.ok("replay")).toMatch(/saved/i);
  const promoted = JSON.parse(await user.ok("promote", "--json"));
  expect(promoted.out).toContain("billing+crm+desk.candidate");

  await user.ok("wrap", "--flow", "--holdout", "0.5", "--yes");
  const policy = JSON.parse(user.read(".stretto/policies/crm.json"));
  expect(policy).toMatchObject({ approved_tools: ["get_customer"], approved_shares: ["crm:billing", "desk:crm"] });
  await session(user, bringsChain);
  const checkup = await user.ok("doctor", "crm");
  expect(checkup).toContain("looks up get_customer, billing::get_invoice");
  await converse(user, 200, 60);
  const [savings, alone] = [await user.ok("savings"), await user.run(["savings", "crm"])];
  expect(savings).toMatch(/fewer LLM turns.*What each server adds:\n.*\n {2}billing +\d+ +\d/s);
  expect([alone.stdout, alone.stderr]).toEqual([savings, expect.stringContaining("measures them together")]);
  const share = /take ([\d.]+%) fewer/.exec(savings)?.[1];
  const served = await user.ok("status");
  expect(served).toContain(`, ${share} fewer turns.`);
  expect(served).toMatch(/^crm .* adds [\d.]+%$/m);
  expect((await user.run(["audit"])).status).toBe(0);
});

test("under separate flows, a conversation that nothing names is held out on all its servers or on none", async () => {
  const user = newUser();
  await user.ok("wrap", "--yes");
  const flow = user.write("own.flow.json", JSON.stringify(LIBRARY_FLOW));
  await user.ok("wrap", ...SERVERS, "--flow", flow, "--holdout", "0.5", "--yes");
  await session(user, async (call) => {
    // A model takes this long to make its first call.
    await new Promise((resolve) => setTimeout(resolve, 2000));
    // Short names say nothing by themselves, and so are drawn from the same seed as a nameless conversation.
    for (const name of [undefined, ..."abcdefghijklmnopqrst"])
      await Promise.all(readsFor("t").map((read) => call(read, name)));
  });
  const modes = SERVERS.map((server) =>
    user
      .logs(server)
      .flat()
      .flatMap(({ mode }) => mode ?? []),
  );
  expect([modes[1], modes[2]]).toEqual([modes[0], modes[0]]);
  expect([modes[0].length, new Set(modes[0]).size]).toEqual([21, 2]);
});

test("the unattended loop serves across the pairs that were allowed, and only offers another", async () => {
  const user = newUser();
  await user.ok("wrap", "--yes");
  await converse(user, 0, 20);
  await user.ok("wrap", "desk", "--flow", flowFile(), "--yes");
  const joined = await user.run(["wrap", ...SERVERS, "--auto", "--share", "desk:crm", "--yes"]);
  expect([joined.status, joined.stderr.match(/\w+ stops serving its own flow/g)]).toEqual([
    0,
    ["desk stops serving its own flow"],
  ]);
  expect(await user.ok("auto", "crm")).toMatch(/billing\+crm\+desk: Serving 1 lookup.*--share crm:billing/s);
  expect(JSON.parse(user.read(".stretto/policies/billing.json")).approved_shares).toEqual(["desk:crm"]);
  await session(user, async (call) => {
    await bringsChain(call, (id) => chainOf(id).slice(-1));
    // Or their steps would outlive the test.
    await user.ok("wrap", "--record-only", "--yes");
    for (const read of readsFor("last")) await call(read);
  });
});
