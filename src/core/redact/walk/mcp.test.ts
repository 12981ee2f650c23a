import { describe, expect, test } from "vitest";
import { h, redact, thrice } from "../../../../test/privacy/in-memory.ts";
import { call, exchange, listed, log, read } from "../../../../test/privacy/logs.ts";
import { appendixText } from "../../sessions/appendix.ts";

describe("what must not slip through", () => {
  const mail = "ann@example.com";

  test.each([
    [
      "a notification",
      [{ from: "server", message: { method: "notifications/message", params: { level: "info", data: `hi ${mail}` } } }],
    ],
    [
      "an error",
      exchange("tools/call", { name: "a" }, { error: { code: -1, message: `no ${mail}`, data: { [mail]: mail } } }),
    ],
    [
      "a resource",
      exchange("resources/read", { uri: `crm://u/${mail}` }, { result: { contents: [{ uri: mail, text: mail }] } }),
    ],
    [
      "a prompt",
      exchange(
        "prompts/get",
        { name: "p", arguments: { to: mail } },
        { result: { description: mail, messages: [{ role: "user", content: { type: "text", text: mail } }] } },
      ),
    ],
    [
      "sampling",
      exchange(
        "sampling/createMessage",
        { systemPrompt: mail },
        { result: { role: "assistant", content: { type: "text", text: mail } } },
      ),
    ],
    [
      "elicitation",
      exchange(
        "elicitation/create",
        { message: mail },
        { result: { action: "accept", content: { id: mail, status: mail } } },
      ),
    ],
    ["a batch", [{ from: "client", message: call("a", { to: mail }, "").map((entry) => entry.message) }]],
    [
      "_meta on a kept request",
      exchange("initialize", { _meta: { user: mail } }, { result: { _meta: { [mail]: [mail] } } }),
    ],
    ["an answer under the id that tools/list once had", [...listed([]), ...call("a", {}, mail)]],
    [
      "a member that no revision has",
      [{ from: "client", extra: mail, message: { method: "x/y", novel: { deep: [mail] } } }],
    ],
    ["a line that is not JSON", [{ from: "server", raw: `debug: ${mail}` }]],
    ["a comment in YAML", call("a", {}, `# ${mail}\na: 1 # ${mail}\nb: 2`)],
  ])("%s", (_, entries) => {
    expect(redact(thrice(() => log(entries))).all).not.toContain("example.com");
  });

  test("what cannot be rewritten is dropped and counted", () => {
    const content = [
      { type: "image", mimeType: "image/png", data: "aGVsbG8=" },
      { type: "resource", resource: { uri: "a://b", blob: "aGVsbG8=" } },
    ];
    const deep = JSON.parse(`${"[".repeat(300)}"aGVsbG8="${"]".repeat(300)}`);
    const entries = [
      exchange("tools/call", { name: "a", _meta: { device: "aGVsbG8=" } }, { result: { content } }),
      [{ from: "server", raw: "aGVsbG8=" }],
    ];
    const { all, drops, copies } = redact(thrice(() => log(...entries, call("b", {}, deep))));
    expect(all).not.toContain("aGVsbG8");
    expect(drops).toEqual({
      "images and other media": 3,
      blobs: 3,
      "lines that are not JSON": 3,
      "records that nest too deep": 3,
    });
    expect(copies[0].at(-1)).toMatchObject({ event: "gap" });
  });

  test("our appended lookups are rewritten as the calls and results that they are", () => {
    const block = (id: string, to: string) =>
      appendixText([{ call: { tool: "get", args: { id } }, text: JSON.stringify({ to }) }]);
    const { messages } = redact(
      thrice((i) => {
        const text = block(`#K${i}`, `Zoë ${i}x`);
        const result = { content: [{ type: "text", text }], structuredContent: { stretto_lookups: text } };
        return log([{ from: "proxy", message: { id: 1, result } }]);
      }),
    );
    const text = block(h("k0"), h("zoë 0x"));
    expect(messages[1].result).toEqual({
      content: [{ type: "text", text }],
      structuredContent: { stretto_lookups: text },
    });
  });

  test("the search finds a hashed id in a part that is kept as it is", () => {
    const { copies, leaksIn } = redact([
      log(listed([read("get", {}, "As user_4471")]), call("get", { id: "user_4471" }, "")),
    ]);
    expect(leaksIn(copies)).toEqual(["user_4471"]);
  });
});
