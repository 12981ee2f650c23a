import { appendFileSync, mkdirSync } from "node:fs";
import { join } from "node:path";
import { parseJson } from "../../core/json/json.ts";
import { toolResultOf } from "../../core/sessions/mcp.ts";
import { type LaunchFlag, launchWords, ownProgram, recordingFlags } from "../../host-config/launch.ts";
import { spawnServer } from "../../mcp/child.ts";
import { connectClient } from "../../mcp/client.ts";
import { PRIVATE_FILE_MODE, PRIVATE_FOLDER_MODE } from "../../storage/files/atomic.ts";
import type { DataLayout } from "../../storage/files/home.ts";
import { causeOf, StrettoError } from "../../util/errors.ts";
import { type CustomerRequest, ScriptedAgent } from "./agent.ts";

export const SHOP = "shop";
const ANSWER_WAIT_MS = 60_000;

const resultOf = (answer: object) => toolResultOf(parseJson(JSON.stringify(answer)));

/** Plays the host for one conversation: starts the real proxy in front of the shop, and lets the agent work. */
export async function runSession(
  layout: DataLayout,
  request: CustomerRequest,
  flowFlags: LaunchFlag[],
  onPrompt = false,
): Promise<ScriptedAgent> {
  mkdirSync(layout.context, { recursive: true, mode: PRIVATE_FOLDER_MODE });
  const context = join(layout.context, `${crypto.randomUUID()}.jsonl`);
  const flags = [
    // The logs compare one flow with its holdout, so the sessions of another stay out of them.
    ...(onPrompt ? [] : recordingFlags(SHOP, layout).filter(({ name }) => name !== "context")),
    { name: "context", value: context },
    { name: "agent-model", value: "scripted" },
    ...flowFlags,
  ];
  const words = launchWords({ program: ownProgram("stretto-proxy"), flags, command: ownProgram("stretto-demo-shop") });
  const env = { ...process.env, STRETTO_HOME: layout.home, CLAUDE_CODE_SESSION_ID: undefined };
  const proxy = spawnServer(words, { env });
  try {
    const client = await connectClient(proxy, ANSWER_WAIT_MS);
    const agent = new ScriptedAgent({
      callTool: async ({ tool, args }) => resultOf(await client.callTool(tool, args)),
      prompt: onPrompt ? async (text) => resultOf(await client.prompt(text)).text : undefined,
      note: (line) => appendFileSync(context, `${JSON.stringify(line)}\n`, { mode: PRIVATE_FILE_MODE }),
    });
    await client.listTools();
    await agent.help(request);
    return agent;
  } catch (cause) {
    throw new StrettoError(`the demo's session failed: ${causeOf(cause)}`, "Install stretto again.", { cause });
  } finally {
    await proxy.close();
  }
}
