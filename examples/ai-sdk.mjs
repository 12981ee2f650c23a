// An agent on the Vercel AI SDK whose tools are plain functions: record ten conversations, learn a flow, and serve it.
// Run it after a build: node examples/ai-sdk.mjs
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { generateText, jsonSchema, stepCountIs, tool } from "ai";
import { MockLanguageModelV3 } from "ai/test";
import { learn, readSessions, wrapCallTool } from "stretto";
import { nextStep } from "./scripted-model.mjs";

const functions = {
  get_customer: ({ customer_id }) => ({ orders: [1, 2, 3].map((n) => `A${customer_id.slice(1)}${n}`) }),
  get_order: ({ order_id }) => ({ id: order_id, status: "shipped" }),
};
const read = (name, argument) => ({
  name,
  inputSchema: { type: "object", properties: { [argument]: { type: "string" } }, required: [argument] },
  annotations: { readOnlyHint: true },
});
const tools = [read("get_customer", "customer_id"), read("get_order", "order_id")];

// Put any provider's model here.
const model = new MockLanguageModelV3({
  async doGenerate({ prompt }) {
    const shown = prompt.filter(({ role }) => role === "tool").map(({ content }) => content[0].output.value);
    const { name, args, reply } = nextStep(prompt[0].content[0].text, shown);
    const call = { type: "tool-call", toolCallId: `call-${shown.length}`, toolName: name, input: JSON.stringify(args) };
    return {
      content: [reply ? { type: "text", text: reply } : call],
      finishReason: { unified: reply ? "stop" : "tool-calls" },
      usage: { inputTokens: {}, outputTokens: {} },
      warnings: [],
    };
  },
});

/** Answers one question, and returns how many turns the model took. */
async function answer(prompt, options) {
  const session = await wrapCallTool((name, args) => functions[name](args), { tools, ...options });
  const wrapped = tools.map(({ name, inputSchema }) => {
    const execute = async (args) => (await session.callTool(name, args)).text;
    return [name, tool({ inputSchema: jsonSchema(inputSchema), execute })];
  });
  try {
    session.hear("user", prompt);
    const { text, steps } = await generateText({
      model,
      prompt,
      tools: Object.fromEntries(wrapped),
      stopWhen: stepCountIs(10),
      onStepFinish: () => session.endTurn(),
    });
    session.hear("assistant", text);
    return steps.length;
  } finally {
    await session.close();
  }
}

const logs = mkdtempSync(join(tmpdir(), "stretto-example-"));
for (let id = 101; id <= 110; id++) await answer(`What has C${id} ordered?`, { record: logs });
const { flow } = await learn(readSessions(logs));
rmSync(logs, { recursive: true });

const question = "What has C120 ordered?";
console.log(`Turns without the flow: ${await answer(question, {})}`);
console.log(`Turns with the flow: ${await answer(question, { flow })}`);
