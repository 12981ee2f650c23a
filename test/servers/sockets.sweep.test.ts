// Siblings as real processes, with this process as their host.
import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { chmodSync, chownSync, mkdirSync, readdirSync, statSync } from "node:fs";
import { createServer } from "node:net";
import { dirname, join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { flowFile, lookupsAt, playLibrary, type Script, SILENCE } from "../proxy/support/library.ts";
import { type Launch, logIn, realRig } from "../proxy/support/rig.ts";
import { PROXY, scratch } from "../support/programs.ts";
import { chainOf, delivered, FLOW, fileOf } from "./support/office.ts";
import { NAME, OFFICE_SERVER, playOffice } from "./support/rigs.ts";

const NOBODY = 65_534;
const isRoot = process.getuid?.() === 0;
const customerOf = (ticket: string) => [`crm::get_customer customer-of-${ticket}`];

function host(deadlineMs = 60_000) {
  const folder = scratch();
  const flagsOf = (server: string) => [
    ...["--server-name", server, "--context", join(folder, "{session}.jsonl")],
    ...["--flow", fileOf(FLOW), "--flow-deadline", String(deadlineMs)],
  ];
  const start = async (server: string, script?: Script, launch?: Launch, flags: string[] = []) => {
    const rig = await realRig([...flagsOf(server), ...flags], launch);
    await playOffice(rig, server, script);
    return rig;
  };
  let count = 0;
  /** Asks for a ticket that is new, and gives its lookups as if it were `t`. */
  const ticket = async (desk: Awaited<ReturnType<typeof start>>, meta?: object) => {
    const id = `t${++count}x`;
    return delivered(await desk.host.call("get_ticket", { id }, meta)).map((heading) => heading.replace(id, "t"));
  };
  /** Proxies find each other a moment after they start. */
  const reaches = (desk: Parameters<typeof ticket>[0], wanted: string[], meta?: object) =>
    vi.waitFor(async () => expect(await ticket(desk, meta)).toEqual(wanted), { timeout: 30_000 });
  return { folder, sockets: join(folder, "sockets"), flagsOf, start, ticket, reaches };
}

test("a sibling that is killed in mid-lookup costs its lookups, and its successor takes over its stale socket", async () => {
  const { start, ticket, reaches, sockets } = host();
  let hangs = false;
  const hanging = { answer: ({ method }: any) => (hangs && method === "tools/call" ? SILENCE : undefined) };
  const [desk, , billing] = await Promise.all([start("desk"), start("crm"), start("billing", hanging)]);
  await reaches(desk, chainOf("t"));
  hangs = true;
  const before = lookupsAt(billing.server).length;
  const waiting = ticket(desk);
  await billing.server.until(() => lookupsAt(billing.server).length > before);
  billing.child.kill("SIGKILL");
  expect(await waiting).toEqual(customerOf("t"));
  expect(await ticket(desk)).toEqual(customerOf("t"));
  await once(billing.server.output.end(), "close");
  await billing.status;
  const stale = `${process.pid}-${billing.child.pid}`;
  expect(readdirSync(sockets)).toContain(stale);
  await start("billing");
  await reaches(desk, chainOf("t"));
  expect(readdirSync(sockets)).not.toContain(stale);
  expect(desk.stderr).toEqual([]);
  expect(await desk.close()).toBe(0);
  expect(readdirSync(sockets)).not.toContain(`${process.pid}-${desk.child.pid}`);
});

test("a frozen sibling is waited for once, and is asked again when it wakes", async () => {
  const { start, ticket, reaches } = host(2000);
  const [desk, , billing] = await Promise.all([start("desk"), start("crm"), start("billing")]);
  await reaches(desk, chainOf("t"));
  billing.child.kill("SIGSTOP");
  onTestFinished(() => void billing.child.kill("SIGCONT"));
  const before = lookupsAt(billing.server).length;
  await reaches(desk, customerOf("t"));
  await desk.says(/the proxy of billing did not answer in time/);
  for (let i = 0; i < 3; i++) await ticket(desk);
  billing.child.kill("SIGCONT");
  await reaches(desk, chainOf("t"));
  const asked = lookupsAt(billing.server)
    .slice(before)
    .map(({ params }) => Number(/t(\d+)x/.exec(params.arguments.id)?.[1]));
  // None of the three tickets between was asked of it.
  expect([...new Set(asked)].toSorted((a, b) => a - b)[1] - Math.min(...asked)).toBeGreaterThan(3);
});

test("a socket that nobody answers, one that talks nonsense and one of another version cost nothing", async () => {
  const { start, reaches, sockets } = host();
  mkdirSync(sockets, { mode: 0o700 });
  const heard: string[] = [];
  const standing = { server: "crm" };
  const replies = ["", "not JSON\n", `${JSON.stringify({ kind: "sibling", version: "0.0.1", pid: 1, standing })}\n`];
  for (const [i, reply] of replies.entries()) {
    const server = createServer((socket) => {
      socket.on("error", () => {}).on("data", (bytes) => heard.push(String(bytes)));
      socket.write(reply);
    });
    // A name that ends in no process's id is never taken for a leftover.
    await once(server.listen(join(sockets, `${process.pid}-stranger${i}`)), "listening");
    onTestFinished(() => void server.close());
  }
  const [desk] = await Promise.all([start("desk"), start("crm")]);
  await reaches(desk, customerOf("t"));
  await desk.says(/another proxy of this host is of stretto 0\.0\.1/);
  expect(heard.join("")).toContain('"kind":"sibling"');
  expect(heard.join("")).not.toContain("customer");
});

test("two hosts at once cross nothing, even under one conversation's name", async () => {
  const { start, reaches, ticket, flagsOf, sockets } = host();
  const logs = scratch();
  const proxies = ["crm", "billing"].map((server) => [
    ...[PROXY, ...flagsOf(server), "--record", join(logs, server)],
    ...["--", process.execPath, OFFICE_SERVER, server],
  ]);
  const other = spawn(process.execPath, [join(import.meta.dirname, "support/other-host.mjs"), JSON.stringify(proxies)]);
  onTestFinished(() => void other.stdin.end());
  const [desk] = await Promise.all([start("desk"), start("crm"), once(other.stdout, "data")]);
  await reaches(desk, customerOf("t"), { sessionId: NAME });
  expect(await ticket(desk)).toEqual(customerOf("t"));
  expect(readdirSync(sockets).length).toBe(4);
  await once(other.stdin.end() && other, "close");
  for (const server of ["crm", "billing"]) expect(JSON.stringify(logIn(join(logs, server)))).not.toContain("-of-t");
});

test("a proxy in another project's folder is no sibling until it is called in the conversation", async () => {
  const { start, reaches, ticket } = host();
  const [desk, , billing] = await Promise.all([start("desk"), start("crm"), start("billing", {}, { cwd: scratch() })]);
  await reaches(desk, customerOf("t"), { sessionId: NAME });
  await billing.host.call("get_invoice", { id: "first" }, { sessionId: NAME });
  await reaches(desk, chainOf("t"), { sessionId: NAME });
  expect(await ticket(desk, { sessionId: `${NAME}-other` })).toEqual(customerOf("t"));
  expect(await ticket(desk)).toEqual(customerOf("t"));
});

test.runIf(isRoot)("another user's process is refused, and its folder of sockets is not trusted", async () => {
  const { start, ticket, folder, sockets } = host();
  await start("crm");
  const [socket] = readdirSync(sockets).map((name) => join(sockets, name));
  expect([statSync(sockets).mode & 0o777, statSync(socket).mode & 0o777]).toEqual([0o700, 0o600]);
  // Only our own modes are to stand in its way.
  for (const path of [folder, dirname(folder)]) chmodSync(path, 0o755);
  const connect = "net.connect(process.argv[1], () => process.exit()).on('error', ({ code }) => console.log(code))";
  const { stdout } = spawnSync(process.execPath, ["-e", connect, socket], { uid: NOBODY, gid: NOBODY, cwd: folder });
  expect(String(stdout).trim()).toBe("EACCES");
  chownSync(sockets, NOBODY, NOBODY);
  const desk = await start("desk");
  await desk.says(/other users can open/);
  expect(await ticket(desk)).toEqual([]);
});

test("a write on a sibling makes this proxy's lookups stale, in a conversation that nothing names", async () => {
  const { start, reaches } = host();
  const [desk, , billing] = await Promise.all([start("desk"), start("crm"), start("billing")]);
  await reaches(desk, chainOf("t"));
  const again = async () => delivered(await desk.host.call("get_ticket", { id: "same" }));
  expect([await again(), await again()]).toEqual([chainOf("same"), []]);
  await billing.host.call("refund", { id: "r" });
  await vi.waitFor(async () => expect(await again()).toEqual(chainOf("same")));
});

test("so does a write through a proxy that only records, even one that is killed before the write ends", async () => {
  const { start, reaches, folder, sockets } = host();
  const flags = ["--server-name", "wiki", "--context", join(folder, "{session}.jsonl")];
  const wiki = await realRig([...flags, "--policy", join(folder, "none.json")]);
  const hanging = { answer: ({ params }: any) => (params?.arguments?.id === "slow" ? SILENCE : undefined) };
  const [desk] = await Promise.all([start("desk"), start("crm"), playOffice(wiki, "billing", hanging)]);
  await reaches(desk, customerOf("t"));
  const again = async () => delivered(await desk.host.call("get_ticket", { id: "same" }));
  expect([await again(), await again()]).toEqual([customerOf("same"), []]);
  await wiki.host.call("refund", { id: "r" });
  await vi.waitFor(async () => expect(await again()).toEqual(customerOf("same")), { timeout: 30_000 });
  wiki.host.send({ id: "w", method: "tools/call", params: { name: "refund", arguments: { id: "slow" } } });
  await reaches(desk, []);
  expect(readdirSync(sockets)).toHaveLength(2);
  wiki.child.kill("SIGKILL");
  await vi.waitFor(async () => expect(await again()).toContain(customerOf("same")[0]), { timeout: 20_000 });
  await once(wiki.server.output.end(), "close");
});

test("a proxy with one server's flow and no holdout opens no socket", async () => {
  const folder = scratch();
  const flags = ["--server-name", "library", "--record", scratch(), "--context", join(folder, "{session}.jsonl")];
  const rig = await realRig([...flags, "--flow", flowFile()]);
  await playLibrary(rig);
  expect(delivered(await rig.host.call("get_member", { id: "m1" }))).toHaveLength(4);
  expect(readdirSync(folder)).toEqual([]);
});
