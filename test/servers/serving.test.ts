// Three proxies under one flow, in this process. `sockets.sweep.test.ts` has them as processes.
import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { approvalsFor } from "../../src/core/flows/across.ts";
import { plainName } from "../../src/core/flows/servers.ts";
import { learnFlow } from "../../src/core/learn/learn.ts";
import { callsOf } from "../../src/core/sessions/episode.ts";
import { importAcross } from "../../src/storage/importers/across.ts";
import { POSTPONE_MS } from "../../src/util/postpone.ts";
import { lookupsAt, SILENCE } from "../proxy/support/library.ts";
import { textResult } from "../proxy/support/peer.ts";
import { logIn, memoryRig } from "../proxy/support/rig.ts";
import { scratch } from "../support/programs.ts";
import {
  ALL_TOOLS,
  chainOf,
  delivered,
  episodes,
  FLOW,
  fileOf,
  learnOffice,
  type OfficeCall,
  readsFor,
  SERVERS,
  SHARES,
  TOOLS,
} from "./support/office.ts";
import { NAME, office, playOffice } from "./support/rigs.ts";

const CUSTOMER = ["crm::get_customer customer-of-t1"];
const REFUND: OfficeCall = ["billing", "refund", "r1"];
const policyOf = (server: string, changes: object) => [
  "--policy",
  fileOf({ serve: fileOf(FLOW), deadline_ms: 60_000, ...approvalsFor(server, FLOW), ...changes }, "policy.json"),
];
const onCalls = (answer: (params: any) => unknown) => ({
  answer: ({ method, params }: any) => (method === "tools/call" ? answer(params) : undefined),
});

test("a chain crosses two servers, whose own proxies make and log its lookups", async () => {
  const { ticket, desk, crm, billing, logs, close } = await office();
  expect(delivered(await ticket("t1"))).toEqual(chainOf("t1"));
  expect([desk, crm, billing].map(({ server }) => lookupsAt(server).length)).toEqual([0, 1, 2]);
  // No host is sent anything that it did not ask for.
  expect(crm.host.messages.length).toBe(2);
  await close();
  expect(logIn(join(logs, "crm")).filter(({ via }) => via)).toMatchObject([
    { from: "proxy", via: "desk", conversation: NAME, message: { params: { name: "get_customer" } } },
  ]);
  const joined = [];
  for await (const { episode } of importAcross([logs], { onWarning: expect.unreachable })) joined.push(episode);
  expect(joined.map(({ mode }) => mode)).toEqual(["serve"]);
  expect(callsOf(joined[0])[0].lookups?.map(({ tool, delivered }) => [tool, delivered])).toEqual([
    ["crm::get_customer", true],
    ["billing::get_invoice", true],
    ["billing::get_invoice", true],
  ]);
});

test("the logs are whole and in order though the proxies end right after the result", async () => {
  const { ticket, logs, close } = await office();
  await ticket("t1");
  await close();
  const from = (server: string, kind?: string) => logIn(join(logs, server), kind);
  expect(from("desk", ".flow").map(({ kind, round }) => round ?? kind)).toEqual([0, 1, 2, "run"]);
  const senders = (server: string, count: number) =>
    from(server)
      .slice(-count)
      .map(({ from, on }) => on ?? from);
  expect(senders("desk", 8)).toEqual(["server", "crm", "crm", "billing", "billing", "billing", "billing", "proxy"]);
  expect(senders("billing", 4)).toEqual(["proxy", "proxy", "server", "server"]);
});

test.each([
  ["claude-code", "mcp__crm__get_customer"],
  ["codex-mcp-client", "mcp__crm__get_customer"],
  ["gemini-cli-mcp-client", "mcp_crm_get_customer"],
])("%s is shown a sibling's tool as %s", async (client, name) => {
  const { ticket } = await office({ client });
  expect(delivered(await ticket("t1"))).toContain(`${name} customer-of-t1`);
});

test("what one proxy delivered no other delivers again, until a write on any of the servers", async () => {
  const { ticket, call } = await office();
  await ticket("t1");
  expect(delivered(await call(readsFor("t1")[1]))).toEqual([]);
  expect(delivered(await ticket("t1"))).toEqual([]);
  await call(["desk", "close_ticket", "t0"]);
  expect(delivered(await call(readsFor("t1")[1]))).toEqual(chainOf("t1").slice(0, 2));
});

test("siblings hear of the lookups of a result that had to wait for them", async () => {
  const late = {
    answer: ({ id, method, params }: any, server: any) => {
      if (method !== "tools/call") return undefined;
      setTimeout(() => server.send({ id, result: textResult(params.arguments.id) }), 10 * POSTPONE_MS);
      return SILENCE;
    },
  };
  const { ticket, call, logs, close } = await office({ scripts: { billing: late } });
  expect(delivered(await ticket("t1"))).toEqual(chainOf("t1"));
  await call(readsFor("t1")[1]);
  await close();
  // The owner would decline a repeat, but it is not even asked.
  expect(logIn(join(logs, "crm"), ".flow").at(-1)).toMatchObject({ kind: "run", lookups: [] });
});

test("a write leaves the lookups current on a server that the sessions show to be independent", async () => {
  const again = (ticket: string): OfficeCall[] => [
    ...readsFor(ticket),
    ["desk", "close_ticket", ticket],
    readsFor(ticket)[2],
  ];
  const flow = learnOffice(episodes(12, again));
  expect(flow.independent).toEqual({ desk: ["billing"] });
  const { ticket, call } = await office({ flow });
  await ticket("t1");
  await call(["desk", "close_ticket", "t1"]);
  expect(delivered(await call(readsFor("t1")[1]))).toEqual([]);
  await call(REFUND);
  expect(delivered(await call(readsFor("t1")[1]))).toEqual(chainOf("t1").slice(0, 2));
});

test("a write's own result brings lookups on siblings", async () => {
  const closing = (ticket: string): OfficeCall[] => [["desk", "close_ticket", ticket], ...readsFor(ticket).slice(1)];
  const { call } = await office({ flow: learnOffice(episodes(12, closing)) });
  expect(delivered(await call(closing("t1")[0]))).toEqual(chainOf("t1"));
  expect(delivered(await call(readsFor("t1")[1]))).toEqual([]);
});

test("nothing is looked up while a sibling's write is under way, and a write that begins drops what was", async () => {
  let isSilent = true;
  const silent = onCalls(() => (isSilent ? SILENCE : undefined));
  const { ticket, call, billing, crm } = await office({ scripts: { billing: silent } });
  const waiting = ticket("t2");
  await billing.server.sees(({ params }) => params?.name === "get_invoice");
  const refunded = call(REFUND);
  expect(delivered(await waiting)).toEqual([]);
  expect(delivered(await ticket("t1"))).toEqual([]);
  expect(lookupsAt(crm.server).length).toBe(1);
  isSilent = false;
  billing.server.send({
    id: billing.server.messages.find(({ params }) => params?.name === "refund").id,
    result: textResult(""),
  });
  await refunded;
  expect(delivered(await ticket("t3"))).toEqual(expect.arrayContaining(chainOf("t3")));
});

test("calls of one turn to two servers bring each lookup once", async () => {
  const { ticket, call, billing } = await office();
  const answers = await Promise.all([ticket("t1"), call(readsFor("t1")[1])]);
  expect(answers.flatMap(delivered).sort()).toEqual(chainOf("t1").slice(0, 2));
  expect(lookupsAt(billing.server).length).toBe(2);
});

test.each([
  ["its own --never", { flags: { billing: ["--never", "get_invoice"] } }],
  ["its own excluded paths", { flags: { billing: ["--flow-exclude", "invoice-*"] } }],
  ["its own threshold", { flags: { billing: ["--flow-threshold", "1"] } }],
  ["its own rate", { flags: { billing: ["--flow-per-minute", "0"] } }],
  ["its own holdout", { flags: { billing: ["--flow-holdout", "1"] } }],
  ["a policy that only shadows", { flags: { billing: ["--flow-shadow"] } }],
  ["a policy that does not approve the tool", { flags: { billing: policyOf("billing", { approved_tools: [] }) } }],
  ["a mark that its server has withdrawn", { scripts: { billing: { tools: [{ name: "get_invoice" }] } } }],
  [
    "a schema that has changed",
    {
      scripts: { billing: { tools: [{ ...TOOLS.billing[0], inputSchema: { type: "object", required: ["number"] } }] } },
    },
  ],
])("a sibling declines lookups by %s", async (_, options) => {
  const { ticket, billing, logs, close } = await office(options);
  expect(delivered(await ticket("t1"))).toEqual(CUSTOMER);
  expect(lookupsAt(billing.server)).toEqual([]);
  await close();
  expect(logIn(join(logs, "desk")).filter(({ on }) => on === "billing")).toEqual([]);
  const { lookups } = logIn(join(logs, "desk"), ".flow").find(({ kind }) => kind === "run");
  expect(lookups.map(({ why }: any) => why)).toEqual([undefined, "declined", "declined"]);
});

test("the host's deny rule on a sibling's tool holds, and one on this server holds back nothing there", async () => {
  const folder = join(process.env.HOME ?? "", ".claude");
  mkdirSync(folder, { recursive: true });
  const deny = (...rules: string[]) =>
    writeFileSync(join(folder, "settings.json"), JSON.stringify({ permissions: { deny: rules } }));
  onTestFinished(() => deny());
  deny("mcp__billing__get_invoice", "mcp__desk");
  const { ticket, billing } = await office({ client: "claude-code" });
  expect(delivered(await ticket("t1"))).toEqual(["mcp__crm__get_customer customer-of-t1"]);
  expect(lookupsAt(billing.server)).toEqual([]);
});

test.each(["desk", "billing"])("a pair that the policy of %s does not approve is never used", async (server) => {
  const { ticket, billing } = await office({
    flags: { [server]: policyOf(server, { approved_shares: ["desk:crm"] }) },
  });
  expect(delivered(await ticket("t1"))).toEqual(CUSTOMER);
  expect(lookupsAt(billing.server)).toEqual([]);
});

test("a pair that was not allowed when learning is never used, and a flow that is edited to use it is refused", async () => {
  const { ticket, call, billing } = await office({ flow: learnOffice(episodes(12), ["desk:crm"]) });
  expect(delivered(await ticket("t1"))).toEqual(CUSTOMER);
  expect(delivered(await call(readsFor("t2")[1]))).toEqual([]);
  expect(lookupsAt(billing.server)).toEqual([]);
  await expect(office({ flow: { ...FLOW, shares: ["desk:crm"] } })).rejects.toThrow("it needs the pair crm:billing");
});

test("a proxy that is none of the flow's servers is refused", async () => {
  await expect(memoryRig(["--flow", fileOf(FLOW), "--server-name", "wiki"])).rejects.toThrow("--server-name");
});

test("a tool that is named like a sibling's gives no values in that one's name", async () => {
  const tools = [{ ...TOOLS.desk[0], name: "crm::get_customer" }];
  const { call, billing } = await office({
    scripts: { desk: { tools, ...onCalls(() => textResult({ invoices: ["secret"] })) } },
  });
  expect(delivered(await call(["desk", "crm::get_customer", "c1"]))).toEqual([]);
  expect(lookupsAt(billing.server)).toEqual([]);
});

test("a sibling is sent the conversation's name and a number's digits, but no other server's _meta", async () => {
  const big = onCalls(() => textResult('{"customer":9007199254740993}'));
  const { ticket, crm } = await office({ scripts: { desk: big } });
  await ticket("t1", NAME, { "example.com/desk-key": "secret" });
  expect(crm.server.lines.at(-1)).toContain(`"arguments":{"id":9007199254740993},"_meta":{"sessionId":"${NAME}"}`);
});

test("a slow server costs its own lookups, which its proxy cancels", async () => {
  const flags = { billing: ["--flow-deadline", "20"] };
  const { ticket, billing } = await office({ flags, scripts: { billing: onCalls(() => SILENCE) } });
  expect(delivered(await ticket("t1"))).toEqual(CUSTOMER);
  await billing.server.sees(({ method }) => method === "notifications/cancelled");
});

test("a call that the host cancels has its lookups cancelled at the sibling", async () => {
  const { desk, crm } = await office({ scripts: { crm: onCalls(() => SILENCE) } });
  desk.host.send({
    id: 7,
    method: "tools/call",
    params: { name: "get_ticket", arguments: { id: "t1" }, _meta: { sessionId: NAME } },
  });
  const { id } = await crm.server.sees(({ method }) => method === "tools/call");
  desk.host.send({ method: "notifications/cancelled", params: { requestId: 7 } });
  expect(await crm.server.sees(({ method }) => method === "notifications/cancelled")).toMatchObject({
    params: { requestId: id },
  });
});

test("the text of a sibling's failure stays out of this proxy's log", async () => {
  const failing = onCalls(() => textResult("bad key hunter2", { isError: true }));
  const { ticket, logs, close } = await office({ scripts: { crm: failing } });
  expect(delivered(await ticket("t1"))).toEqual([]);
  await close();
  expect(JSON.stringify(logIn(join(logs, "desk")))).not.toContain("hunter2");
});

test("two conversations each get their own lookups, and a budget counts over all servers", async () => {
  const limit = ["--flow-per-session", "3"];
  const { ticket, call } = await office({ flags: { desk: limit, crm: limit, billing: limit } });
  expect(delivered(await ticket("t1"))).toEqual(chainOf("t1"));
  expect(delivered(await call(readsFor("t2")[1]))).toEqual([]);
  expect(delivered(await ticket("t1", `${NAME}-other`))).toEqual(chainOf("t1"));
});

function flowOnMessages() {
  const sessions = episodes(12).map(({ id, steps }, n) => ({
    id,
    steps: [{ kind: "user" as const, text: `Please look at ticket t${100 + n} for me` }, ...steps],
  }));
  return learnFlow(sessions, { tools: ALL_TOOLS, servers: SERVERS, shares: SHARES, onPrompt: true }).flow;
}

test("a message that is handed to every proxy brings each lookup once", async () => {
  const { desk, crm, billing, call } = await office({ flow: flowOnMessages() });
  const params = { text: "Please look at ticket t777 for me", _meta: { sessionId: NAME } };
  const answers = await Promise.all([billing, crm, desk].map(({ host }) => host.request("stretto/prompt", params)));
  const plain = (headings: string[]) => headings.map(plainName).sort();
  expect(plain(answers.flatMap(delivered))).toEqual(plain(["get_ticket t777", ...chainOf("t777")]));
  expect([desk, crm, billing].map(({ server }) => lookupsAt(server).length)).toEqual([1, 1, 2]);
  for (const read of readsFor("t777").slice(0, 2)) expect(delivered(await call(read))).toEqual([]);
});

test("a sibling's result that is too large to pass costs that lookup", async () => {
  const huge = onCalls(({ arguments: { id } }) =>
    id.startsWith("invoice-a") ? textResult("x".repeat(700_000)) : undefined,
  );
  const { ticket } = await office({ scripts: { billing: huge } });
  expect(delivered(await ticket("t1"))).toEqual(chainOf("t1").slice(1));
});

test("a server that was not approved for the user's message gets no value of it through a sibling", async () => {
  const flow = flowOnMessages();
  const { approved_on_prompt, ...approvals } = approvalsFor("desk", flow);
  const policy = fileOf({ serve: fileOf(flow), deadline_ms: 60_000, ...approvals }, "policy.json");
  const { desk, crm, ticket } = await office({ flow, flags: { desk: ["--policy", policy] } });
  const params = { text: "Please look at ticket t777 for me", _meta: { sessionId: NAME } };
  await crm.host.request("stretto/prompt", params);
  expect([approved_on_prompt, lookupsAt(desk.server)]).toEqual([true, []]);
  expect(delivered(await ticket("t777"))).toEqual(chainOf("t777"));
});

test("a write on a server outside the flow holds lookups back, and makes stale those of its own conversation only", async () => {
  const { ticket } = await office();
  const policy = join(scratch(), "none.json");
  const wiki = await memoryRig(["--listen", "127.0.0.1:0", "--server-name", "wiki", "--policy", policy]);
  onTestFinished(async () => void (await wiki.close()));
  await playOffice(
    wiki,
    "billing",
    onCalls(({ arguments: { id } }) => (id === "slow" ? SILENCE : undefined)),
  );
  await ticket("t1");
  await wiki.host.call("get_invoice", { id: "i" }, { sessionId: NAME });
  await wiki.host.call("refund", { id: "r" }, { sessionId: `${NAME}-other` });
  expect(delivered(await ticket("t1"))).toEqual([]);
  const writing = wiki.host.call("refund", { id: "slow" }, { sessionId: NAME });
  const { id } = await wiki.server.sees(({ params }) => params?.arguments?.id === "slow");
  expect(delivered(await ticket("t1"))).toEqual([]);
  wiki.server.send({ id, result: textResult("") });
  await writing;
  expect(delivered(await ticket("t1"))).toEqual(chainOf("t1"));
});
