import { loadSettings } from "../../apps/proxy/settings.ts";
import { stringifyJson } from "../../core/json/json.ts";
import type { Delivered } from "../../core/predict/offer.ts";
import { appendixText } from "../../core/sessions/appendix.ts";
import { expandPath } from "../../storage/files/home.ts";
import type { Options } from "../proxy/options.ts";
import { checkedFlow, checkedNumber, checkedTools } from "./checks.ts";
import { FunctionServer, settled, started } from "./function-server.ts";
import { MemoryContext } from "./memory-context.ts";
import { MemoryHost } from "./memory-host.ts";
import type { CallTool, ToolOutcome, ToolSession, WrapOptions } from "./types.ts";
import { argumentsText, fromJson, toJson } from "./values.ts";

/**
 * Starts one conversation with your tools. It is the proxy itself, run in this process: it writes the same logs, and
 * makes the same lookups under the same rule on reads.
 */
export async function wrapCallTool<Value>(
  callTool: CallTool<Value>,
  options: WrapOptions,
): Promise<ToolSession<Value>> {
  const server = new FunctionServer(callTool, stringifyJson(toJson(checkedTools(options.tools))));
  const context = new MemoryContext();
  const host = new MemoryHost(server, { ...(await settingsOf(options)), openContext: () => context });
  return {
    async callTool(name, args = {}) {
      const params = `{"name":${JSON.stringify(String(name))},"arguments":${argumentsText(args)}}`;
      await host.ready();
      const value = started(callTool, name, args);
      const result = settled(value);
      const delivered = await host.ask("tools/call", params, result);
      return outcomeOf(await value, (await result).text, delivered);
    },
    hear: (role, content) => context.hear(role, content),
    endTurn: () => context.endTurn(),
    close: () => host.close(),
  };
}

async function settingsOf({ record, flow, shadow, holdout, threshold, deadlineMs, maxChars }: WrapOptions) {
  const options: Options = {
    command: [],
    record: record === undefined ? undefined : expandPath(record),
    // The proxy calls a flow by this name in its warnings.
    flow: flow === undefined ? undefined : "the flow",
    flowDecider: "reach",
    flowDelivery: "text",
    flowShadow: shadow,
    flowHoldout: checkedNumber("holdout", holdout, 0, 1),
    flowThreshold: checkedNumber("threshold", threshold, 0, 1),
    flowDeadline: checkedNumber("deadlineMs", deadlineMs),
    flowMaxChars: checkedNumber("maxChars", maxChars),
  };
  return loadSettings(options, flow === undefined ? undefined : checkedFlow(flow));
}

function outcomeOf<Value>(value: Value, ownText: string, delivered: Delivered[]): ToolOutcome<Value> {
  const entries = delivered.map(({ offer, result }) => ({ call: offer, text: result.text }));
  const lookups = entries.map(({ call, text }) => ({ name: call.tool, args: fromJson(call.args), text }));
  return { value, text: entries.length > 0 ? `${ownText}\n${appendixText(entries)}` : ownText, lookups };
}
