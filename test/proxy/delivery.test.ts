import { expect, test } from "vitest";
import { APPENDIX_KEY } from "../../src/core/sessions/appendix.ts";
import { successOf } from "../support/calls.ts";
import {
  chainOf,
  dataFor,
  delivered,
  isOurs,
  loansOf,
  lookupsAt,
  type Script,
  SILENCE,
  served,
  TOOLS,
} from "./support/library.ts";
import { textResult } from "./support/peer.ts";
import { captureStderr } from "./support/stderr.ts";

captureStderr();

const STRICT = { type: "object", properties: { loans: { type: "array" } }, additionalProperties: false };
const DATA = dataFor("get_member", { id: "m" });

function structured(outputSchema: object | undefined, structuredContent: unknown = DATA): Script {
  return {
    tools: TOOLS.map((tool) =>
      tool.name === "get_member" || tool.name === "renew" ? { ...tool, outputSchema } : tool,
    ),
    answer: ({ params }) => (params.name === "get_member" ? textResult(DATA, { structuredContent }) : undefined),
  };
}

test("the block goes into the structure too, and only the carrying tool's schema declares it", async () => {
  const { member, listed } = await served([], structured(STRICT));
  expect(listed[0].outputSchema).toEqual({
    ...STRICT,
    properties: { ...STRICT.properties, [APPENDIX_KEY]: expect.objectContaining({ type: "string" }) },
  });
  expect(listed[3].outputSchema).toEqual(STRICT);
  const result = successOf(await member("m"));
  expect(result.content).toEqual([textResult(DATA).content[0], { type: "text", text: expect.any(String) }]);
  expect(result.structuredContent).toEqual({ ...DATA, [APPENDIX_KEY]: result.content[1].text });
});

test("a result of a tool that is looked up can carry the rest of the list, in its structure too", async () => {
  const tools = TOOLS.map((tool) => ({ ...tool, outputSchema: STRICT }));
  const answer = ({ params }: any) =>
    params.name && textResult(dataFor(params.name, params.arguments), { structuredContent: {} });
  const flags = ["--flow-per-call", "1", "--flow-threshold", "0"];
  const { host, member, listed } = await served(flags, { tools, answer, client: "claude-code" });
  await member("m", { threadId: "t" });
  const result = successOf(await host.call("get_book", { id: "x" }, { threadId: "t" }));
  expect(result.structuredContent).toHaveProperty(APPENDIX_KEY);
  expect(listed[2].outputSchema.properties).toHaveProperty(APPENDIX_KEY);
});

test.each([
  ["no schema", undefined],
  ["a schema that allows other keys", { type: "object" }],
])("with %s, the host need not have listed the tools", async (_, schema) => {
  const { member } = await served([], { ...structured(schema), opening: "initialized" });
  expect(successOf(await member("m")).structuredContent).toHaveProperty(APPENDIX_KEY);
});

test.each<[string, Script]>([
  ["the host may hold a cached strict schema", { ...structured(STRICT), opening: "initialized" }],
  ["another host may be the one that listed", { ...structured(STRICT), shared: true }],
  ["the structure is a list", structured(undefined, [1])],
  ["the structure has our key", structured(undefined, { [APPENDIX_KEY]: 1 })],
  ["the schema has our key", structured({ type: "object", properties: { [APPENDIX_KEY]: { type: "number" } } })],
  ...["$ref", "allOf", "oneOf", "anyOf", "maxProperties", "propertyNames"].map((keyword): [string, Script] => [
    `the schema uses ${keyword}`,
    structured({ type: "object", [keyword]: {} }),
  ]),
])("when %s, the structure is left alone, and a host that shows only that gets no lookups", async (_, script) => {
  const own: any = script.answer?.({ params: { name: "get_member" } }, undefined as any);
  const textFirst = await served([], script);
  const answer = await textFirst.member("m");
  expect([delivered(answer), answer.result.structuredContent]).toEqual([chainOf("m"), own.structuredContent]);

  const structureFirst = await served([], { ...script, client: "claude-code" });
  expect((await structureFirst.member("m", { "claudecode/toolUseId": "t" })).result).toEqual(own);
  expect(lookupsAt(structureFirst.server)).toEqual([]);
});

test("--flow-delivery text touches neither the list nor the structure", async () => {
  const { member, listed } = await served(["--flow-delivery", "text"], structured(STRICT));
  const answer = await member("m");
  expect([listed[0].outputSchema, answer.result.structuredContent, delivered(answer)]).toEqual([
    STRICT,
    DATA,
    chainOf("m"),
  ]);
});

test("--flow-delivery unstructured drops both, but only for a host that was given the list without the schema", async () => {
  const { member, listed } = await served(["--flow-delivery", "unstructured"], structured(STRICT));
  const answer = await member("m");
  expect([listed[0], Object.keys(answer.result), delivered(answer)]).toEqual([TOOLS[0], ["content"], chainOf("m")]);
  const cached = await served(["--flow-delivery", "unstructured"], { ...structured(STRICT), opening: "initialized" });
  expect(successOf(await cached.member("m")).structuredContent).toEqual(DATA);
});

test.each([
  ["Visual Studio Code", [], 8000, 1],
  ["codex-mcp-client", [], 11_000, 2],
  ["cursor-vscode", [], 30_000, 8],
  ["Visual Studio Code", ["--flow-max-chars", "14000"], 14_000, 3],
])(
  "%s %j: the whole result keeps to the budget, by leaving out whole lookups",
  async (client, flags, budget, count) => {
    const data = { loans: Array.from({ length: 12 }, (_, n) => `loan-${n}`), filler: "x".repeat(2000) };
    // Escapes and bytes make this more than twice its length.
    const loan = '"\n€'.repeat(540);
    const answer = ({ params }: any) =>
      params.name === "get_member" ? textResult(data, { structuredContent: data }) : params.name && textResult(loan);
    const { member } = await served([...flags, "--flow-threshold", "0"], { client, answer });
    const { result } = await member("m");
    const shown = JSON.stringify(result.structuredContent);
    expect(client.startsWith("cursor") ? shown.length : Buffer.byteLength(shown)).toBeLessThanOrEqual(budget);
    expect(result.content[1].text.split(loan).length - 1).toBeGreaterThanOrEqual(count);
    expect(result.content[1].text.split(loan).length - 1).toBe(delivered({ result }).length);
    expect(delivered({ result }).length).toBeLessThan(12);
  },
);

test.each([
  ["an error", textResult(DATA, { isError: true })],
  ["a request for input", textResult(DATA, { resultType: "input_required", requestState: "s" })],
  ["a task", textResult(DATA, { resultType: "task", taskId: "t", status: "working" })],
  ["a result whose content is no list", { content: "text", structuredContent: DATA }],
])("%s passes as it is", async (_, result) => {
  const { member, server } = await served([], { answer: ({ params }) => params.name && result });
  expect([(await member("m")).result, lookupsAt(server)]).toEqual([result, []]);
});

test("answers to lookups that the server puts in a batch are kept from the host", async () => {
  const { host, server, member } = await served(["--flow-tools", "get_loan"], {
    answer: (message) => (isOurs(message) || message.id === 1 ? SILENCE : undefined),
  });
  const pending = member("m");
  host.send({ id: 1, method: "ping" });
  await server.until(() => lookupsAt(server).length === 2);
  const [first, second] = lookupsAt(server).map(({ id }) => ({ id, result: textResult("ok") }));
  server.send([first], `[${JSON.stringify(second)},{"id":1,"result":{"n":1.0}}]`);
  expect(delivered(await pending)).toEqual(loansOf("m"));
  await host.request("ping");
  expect(host.lines.filter((line) => line.startsWith("["))).toEqual(['[{"id":1,"result":{"n":1.0}}]']);
});

test("a batch passes as it is, and once", async () => {
  const { host, server } = await served();
  host.send([{ jsonrpc: "2.0", id: 1, method: "tools/call", params: { name: "get_member", arguments: { id: "m" } } }]);
  await server.sees(Array.isArray);
  const batch = [{ jsonrpc: "2.0", id: 1, result: textResult(DATA) }];
  server.send(batch);
  await host.request("ping");
  expect([host.messages.filter(Array.isArray), lookupsAt(server)]).toEqual([[batch], []]);
});
