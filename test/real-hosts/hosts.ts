// Each real host, pointed at the scripted model, with all that would call its maker switched off.
import { join } from "node:path";
import type { Move, Wire } from "./model.ts";

/** What every test calls its server. */
export const SERVER = "desk";

interface RealHost {
  config(modelUrl: string, server: { command: string; args: string[] }): object;
  /** Other files in the home folder. */
  files?: Record<string, object>;
  /** Answers one prompt and ends. */
  command(prompt: string, flags: string[]): string[];
  /** A call of its own shell. */
  shell(command: string): Move;
  env(modelUrl: string): Record<string, string>;
  wire: Wire;
}

const installed = (path: string) => join(process.env.REAL_HOSTS ?? "", "node_modules", path);

export const CLAUDE = installed(`@anthropic-ai/claude-code-linux-${process.arch}/claude`);

const claudeCode: RealHost = {
  config: (_, server) => ({ mcpServers: { [SERVER]: { type: "stdio", ...server } } }),
  files: { ".claude/settings.json": { permissions: { allow: [`mcp__${SERVER}`, "Bash", "Agent", "CronCreate"] } } },
  command: (prompt, flags) => [CLAUDE, "-p", prompt, ...flags],
  shell: (command) => ({ own: "Bash", args: { command } }),
  env: (modelUrl) => ({
    ANTHROPIC_BASE_URL: modelUrl,
    ANTHROPIC_API_KEY: "dummy",
    CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: "1",
    DISABLE_AUTOUPDATER: "1",
    // On a busy machine it would go on without the server.
    CLAUDE_CODE_MCP_STARTUP_WAIT_MS: "60000",
  }),
  wire: {
    path: /^\/v1\/messages/,
    results: ({ messages }) =>
      messages
        .flatMap(({ content }: any) => content)
        .flatMap((block: any) => (block.type === "tool_result" ? JSON.stringify(block.content) : [])),
    events(move, id) {
      const usage = { input_tokens: move.tokens ?? 10, output_tokens: 1 };
      const [content_block, delta, stop_reason] =
        "reply" in move
          ? [{ type: "text", text: "" }, { type: "text_delta", text: move.reply }, "end_turn"]
          : [
              {
                type: "tool_use",
                id: `toolu_${id}`,
                name: "own" in move ? move.own : `mcp__${SERVER}__${move.tool}`,
                input: {},
              },
              { type: "input_json_delta", partial_json: JSON.stringify(move.args) },
              "tool_use",
            ];
      const message = { id: `msg_${id}`, type: "message", role: "assistant", model: "scripted", content: [], usage };
      return [
        { type: "message_start", message },
        { type: "content_block_start", index: 0, content_block },
        { type: "content_block_delta", index: 0, delta },
        { type: "content_block_stop", index: 0 },
        { type: "message_delta", delta: { stop_reason }, usage },
        { type: "message_stop" },
      ];
    },
  },
};

const codex: RealHost = {
  config: (modelUrl, server) => ({
    // A name that Codex does not know gives direct tool calls, and not code mode.
    model: "scripted",
    model_provider: "scripted",
    // Its own sandbox cannot start inside the tests' namespace.
    sandbox_mode: "danger-full-access",
    check_for_update_on_startup: false,
    analytics: { enabled: false },
    feedback: { enabled: false },
    otel: { exporter: "none", trace_exporter: "none", metrics_exporter: "none" },
    features: { daemon_updates: false },
    model_providers: {
      scripted: { name: "scripted", base_url: `${modelUrl}/v1`, wire_api: "responses", env_key: "DUMMY_KEY" },
    },
    mcp_servers: { [SERVER]: { ...server, required: true, default_tools_approval_mode: "approve" } },
  }),
  // A person trusts hooks in Codex's own interface, which a test cannot.
  command: (prompt, flags) => [
    process.execPath,
    installed("@openai/codex/bin/codex.js"),
    "exec",
    "--skip-git-repo-check",
    "--dangerously-bypass-hook-trust",
    ...flags,
    prompt,
  ],
  shell: (cmd) => ({ own: "exec_command", args: { cmd } }),
  env: () => ({ DUMMY_KEY: "dummy" }),
  wire: {
    path: /\/responses$/,
    results: ({ input }) =>
      input.filter((item: any) => item.type === "function_call_output").map((item: any) => JSON.stringify(item.output)),
    events(move, id) {
      const tokens = move.tokens ?? 10;
      const usage = { input_tokens: tokens, output_tokens: 0, total_tokens: tokens };
      const item =
        "reply" in move
          ? { type: "message", role: "assistant", content: [{ type: "output_text", text: move.reply }] }
          : {
              type: "function_call",
              call_id: `call_${id}`,
              ...("own" in move ? { name: move.own } : { namespace: `mcp__${SERVER}`, name: move.tool }),
              arguments: JSON.stringify(move.args),
            };
      return [
        { type: "response.output_item.done", item },
        { type: "response.completed", response: { id: `response_${id}`, usage } },
      ];
    },
  },
};

const gemini: RealHost = {
  config: (_, server) => ({
    privacy: { usageStatisticsEnabled: false },
    telemetry: { enabled: false },
    tools: { allowed: ["run_shell_command"] },
    general: { enableAutoUpdate: false, enableAutoUpdateNotification: false },
    security: { auth: { selectedType: "gemini-api-key" }, folderTrust: { enabled: false } },
    mcpServers: { [SERVER]: { ...server, trust: true } },
  }),
  command: (prompt, flags) => [
    process.execPath,
    installed("@google/gemini-cli/bundle/gemini.js"),
    "-m",
    "gemini-2.5-flash",
    "-p",
    prompt,
    ...flags,
  ],
  shell: (command) => ({ own: "run_shell_command", args: { command } }),
  env: (modelUrl) => ({ GOOGLE_GEMINI_BASE_URL: modelUrl, GEMINI_API_KEY: "dummy" }),
  wire: {
    path: /:streamGenerateContent/,
    aside(url) {
      if (url.includes(":countTokens")) return { totalTokens: 10 };
      const parts = [{ text: "<state_snapshot>What came before</state_snapshot>" }];
      return url.includes(":generateContent") ? { candidates: [{ content: { role: "model", parts } }] } : undefined;
    },
    results: ({ contents }) =>
      contents.flatMap(({ parts }: any) =>
        parts.flatMap((part: any) => (part.functionResponse ? JSON.stringify(part.functionResponse) : [])),
      ),
    events(move) {
      const part =
        "reply" in move
          ? { text: move.reply }
          : { functionCall: { name: "own" in move ? move.own : `mcp_${SERVER}_${move.tool}`, args: move.args } };
      return [
        {
          candidates: [{ content: { role: "model", parts: [part] }, finishReason: "STOP" }],
          usageMetadata: { promptTokenCount: move.tokens ?? 10 },
        },
      ];
    },
  },
};

export const REAL_HOSTS = { "claude-code": claudeCode, codex, gemini };
export type RealHostName = keyof typeof REAL_HOSTS;
export const REAL_HOST_NAMES = Object.keys(REAL_HOSTS) as RealHostName[];
