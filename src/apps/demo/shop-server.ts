// The demo's MCP server: four reads and one write, over stdio. Its data lasts as long as its process.

import { createInterface } from "node:readline";
import { type Json, stringifyJson, tryParseJson } from "../../core/json/json.ts";
import { memberAt, stringAt } from "../../core/json/members.ts";
import { METHOD_NOT_FOUND } from "../../mcp/message.ts";
import { VERSION } from "../../util/version.ts";
import { shopData } from "./shop-data.ts";

const REVISION = "2025-11-25";

interface ShopTool {
  description: string;
  /** Each tool takes one string. */
  argument: string;
  writes?: true;
  /** Undefined when there is no such record. */
  run(value: string): object | undefined;
}

const { customers, orders, parcels } = shopData();

const TOOLS: Record<string, ShopTool> = {
  find_customer: {
    description: "Find a customer's id by email address.",
    argument: "email",
    run: (email) => customers.filter((customer) => customer.email === email).map(({ id }) => ({ id }))[0],
  },
  get_customer: {
    description: "Get a customer's name and order ids.",
    argument: "customer_id",
    run: (id) => customers.filter((customer) => customer.id === id).map(({ name, orders }) => ({ name, orders }))[0],
  },
  get_order: { description: "Get an order's item and status.", argument: "order_id", run: (id) => orders.get(id) },
  track_parcel: { description: "Say where a parcel is.", argument: "parcel_id", run: (id) => parcels.get(id) },
  cancel_order: {
    description: "Cancel an order that is still being packed.",
    argument: "order_id",
    writes: true,
    run(id) {
      const order = orders.get(id);
      return order?.status === "packing" ? Object.assign(order, { status: "cancelled" }) : undefined;
    },
  },
};

function resultOf(request: Json): object | undefined {
  switch (stringAt(request, "method")) {
    case "initialize": {
      const asked = stringAt(request, "params", "protocolVersion") ?? REVISION;
      const serverInfo = { name: "stretto-demo-shop", version: VERSION };
      return { protocolVersion: asked < REVISION ? asked : REVISION, capabilities: { tools: {} }, serverInfo };
    }
    case "ping":
      return {};
    case "tools/list":
      return { tools: Object.entries(TOOLS).map(listed) };
    case "tools/call": {
      const tool = Object.entries(TOOLS).find(([name]) => name === stringAt(request, "params", "name"))?.[1];
      const record = tool?.run(stringAt(request, "params", "arguments", tool.argument) ?? "");
      const text = record ? JSON.stringify(record) : "Nothing in the shop fits that call.";
      return { content: [{ type: "text", text }], ...(!record && { isError: true }) };
    }
    default:
      return undefined;
  }
}

function listed([name, { description, argument, writes }]: [string, ShopTool]): object {
  const inputSchema = { type: "object", properties: { [argument]: { type: "string" } }, required: [argument] };
  return { name, description, inputSchema, annotations: { readOnlyHint: !writes } };
}

export async function serveShop(): Promise<void> {
  for await (const line of createInterface({ input: process.stdin })) {
    const request = tryParseJson(line) ?? null;
    const id = memberAt(request, "id");
    if (id === undefined) continue;
    const result = resultOf(request);
    const outcome = result
      ? `"result":${JSON.stringify(result)}`
      : `"error":{"code":${METHOD_NOT_FOUND},"message":"Method not found"}`;
    process.stdout.write(`{"jsonrpc":"2.0","id":${stringifyJson(id)},${outcome}}\n`);
  }
}
