// The official SDK's client, for checks and the demo. It serialises messages again, so nothing is forwarded through it.
import type { ClientOptions, JSONRPCMessage, Transport } from "@modelcontextprotocol/client";
import { z } from "zod";
import { VERSION } from "../util/version.ts";
import { Frame } from "./frame.ts";
import { type Fields, isFields } from "./message.ts";
import { PROMPT } from "./prompt.ts";
import { FIRST_STATELESS_REVISION } from "./revision.ts";
import type { Side } from "./side.ts";
import { ToolPages } from "./tool-pages.ts";

/** The SDK refuses a result without these. The proxy serves such a server, so a check must not fail it. */
const RESULT_DEFAULTS = {
  serverInfo: { name: "", version: "" },
  capabilities: {},
  resultType: "complete",
  ttlMs: 0,
  cacheScope: "private",
};

/** Tries `initialize` first, as most hosts do, and then the stateless revision. The caller closes the server. */
export async function connectClient(server: Side, timeoutMs: number) {
  // Loading the SDK takes longer than most commands do.
  const { Client, ProtocolError, SdkError, SdkErrorCode } = await import("@modelcontextprotocol/client");
  const transport = new SideTransport(server);
  const options = { timeout: timeoutMs };
  const explain = (method: string) => (error: unknown) => {
    const timedOut = error instanceof SdkError && error.code === SdkErrorCode.RequestTimeout;
    if (timedOut) throw new Error(`it did not answer ${method} within ${timeoutMs / 1000} s`);
    throw transport.ending ?? error;
  };
  const open = async (versionNegotiation: ClientOptions["versionNegotiation"]) => {
    const client = new Client({ name: "stretto", version: VERSION }, { versionNegotiation });
    await client.connect(transport, options).catch(explain("initialize"));
    return client;
  };
  const client = await open({ mode: "legacy" }).catch((error) => {
    if (!(error instanceof ProtocolError)) throw error;
    return open({ mode: { pin: FIRST_STATELESS_REVISION } }).catch(() => Promise.reject(error));
  });
  // The SDK's own schemas would drop the fields that they do not know.
  const request = (method: string, params: Fields) =>
    client.request({ method, params }, z.looseObject({}), options).catch(explain(method));

  return {
    revision: client.getNegotiatedProtocolVersion() ?? FIRST_STATELESS_REVISION,
    callTool: (name: string, args: Fields) => request("tools/call", { name, arguments: args }),
    /** Only a proxy answers this. */
    prompt: (text: string) => request(PROMPT, { text }),
    /** Reads the pages that the proxy would read, also from a server that declares no tools. */
    async listTools(): Promise<Fields[]> {
      const tools = new Map<unknown, Fields>();
      const pages = new ToolPages();
      let page: Fields;
      do {
        page = await request("tools/list", { cursor: pages.cursor }).catch((error) => {
          if (error instanceof ProtocolError && !client.getServerCapabilities()?.tools) return {};
          throw error;
        });
        for (const tool of Array.isArray(page.tools) ? page.tools.filter(isFields) : []) tools.set(tool.name, tool);
      } while (pages.turn(page));
      return [...tools.values()];
    },
  };
}

/** Has the SDK reach a server in the same way as the proxy does. */
class SideTransport implements Transport {
  onmessage?: (message: JSONRPCMessage) => void;
  onclose?: () => void;
  ending?: Error;
  readonly #server: Side;

  constructor(server: Side) {
    this.#server = server;
    const end = (reason: string) => {
      this.ending ??= new Error(reason);
      this.onclose?.();
    };
    server.start({
      frame: (frame) => {
        for (const message of frame.messages) {
          const { result, ...rest } = JSON.parse(frame.textAt(message, []) ?? "{}");
          this.onmessage?.({ ...rest, jsonrpc: "2.0", ...(result && { result: { ...RESULT_DEFAULTS, ...result } }) });
        }
      },
      piece: () => end("it sent a message that is too large to read"),
      drain: () => {},
      end: ({ reason }) => end(reason),
    });
  }

  async start(): Promise<void> {}

  async send(message: JSONRPCMessage): Promise<void> {
    if (this.ending) throw this.ending;
    this.#server.send(new Frame(JSON.stringify(message)));
  }

  /** The SDK closes after a refused handshake, and the server must stay up for the next one. */
  async close(): Promise<void> {
    this.onmessage = this.onclose = undefined;
  }
}
