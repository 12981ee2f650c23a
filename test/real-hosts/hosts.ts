// Each real host, pointed at the scripted model, with all that would call its maker switched off.
import { join } from "node:path";
import type { Wire } from "./model.ts";

export interface RealHost {
  config(modelUrl: string, server: { command: string; args: string[] }): object;
  command(prompt: string): string[];
  env(modelUrl: string): Record<string, string>;
  wire: Wire;
}

const installed = (path: string) => join(process.env.REAL_HOSTS ?? "", "node_modules", path);

export const codex: RealHost = {
  config: (modelUrl, server) => ({
    // A name that Codex does not know gives direct tool calls, and not code mode.
    model: "scripted",
    model_provider: "scripted",
    check_for_update_on_startup: false,
    analytics: { enabled: false },
    feedback: { enabled: false },
    otel: { exporter: "none", trace_exporter: "none", metrics_exporter: "none" },
    features: { daemon_updates: false },
    model_providers: {
      scripted: { name: "scripted", base_url: `${modelUrl}/v1`, wire_api: "responses", env_key: "DUMMY_KEY" },
    },
    mcp_servers: { files: { ...server, required: true, default_tools_approval_mode: "approve" } },
  }),
  // A person trusts hooks in Codex's own interface, which a test cannot.
  command: (prompt) => [
    installed("@openai/codex/bin/codex.js"),
    "exec",
    "--skip-git-repo-check",
    "--dangerously-bypass-hook-trust",
    prompt,
  ],
  env: () => ({ DUMMY_KEY: "dummy" }),
  wire: {
    results: ({ input }) =>
      input.filter((item: any) => item.type === "function_call_output").map((item: any) => JSON.stringify(item.output)),
    events(move, turn) {
      const item =
        "reply" in move
          ? { type: "message", role: "assistant", content: [{ type: "output_text", text: move.reply }] }
          : {
              type: "function_call",
              call_id: `call_${turn}`,
              namespace: "mcp__files",
              name: move.tool,
              arguments: JSON.stringify(move.args),
            };
      return [
        { type: "response.output_item.done", item },
        { type: "response.completed", response: { id: `response_${turn}` } },
      ];
    },
  },
};

export const gemini: RealHost = {
  config: (_, server) => ({
    privacy: { usageStatisticsEnabled: false },
    telemetry: { enabled: false },
    general: { enableAutoUpdate: false, enableAutoUpdateNotification: false },
    security: { auth: { selectedType: "gemini-api-key" }, folderTrust: { enabled: false } },
    mcpServers: { files: { ...server, trust: true } },
  }),
  command: (prompt) => [installed("@google/gemini-cli/bundle/gemini.js"), "-m", "gemini-2.5-flash", "-p", prompt],
  env: (modelUrl) => ({ GOOGLE_GEMINI_BASE_URL: modelUrl, GEMINI_API_KEY: "dummy" }),
  wire: {
    results: ({ contents }) =>
      contents.flatMap(({ parts }: any) =>
        parts.flatMap((part: any) => (part.functionResponse ? JSON.stringify(part.functionResponse) : [])),
      ),
    events(move) {
      const part =
        "reply" in move ? { text: move.reply } : { functionCall: { name: `mcp_files_${move.tool}`, args: move.args } };
      return [{ candidates: [{ content: { role: "model", parts: [part] }, finishReason: "STOP" }] }];
    },
  },
};
