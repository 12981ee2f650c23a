import { EventEmitter, once } from "node:events";
import type { Readable, Writable } from "node:stream";

export const textResult = (value: unknown, extra = {}) => ({
  content: [{ type: "text", text: typeof value === "string" ? value : JSON.stringify(value) }],
  ...extra,
});

/** A host or a server, played by a test over a pair of streams. */
export class Peer {
  /** Every line received, as text and parsed where it is JSON. */
  readonly lines: string[] = [];
  readonly messages: any[] = [];
  readonly input: Readable;
  readonly output: Writable;
  readonly ended: Promise<unknown>;
  onMessage: ((message: any) => void) | undefined;
  readonly #chunks: Buffer[] = [];
  readonly #events = new EventEmitter().setMaxListeners(0);
  #nextId = 1;

  constructor(input: Readable, output: Writable) {
    this.input = input;
    this.output = output;
    output.on("error", () => {});
    this.ended = new Promise((resolve) => input.on("end", resolve).on("close", resolve).on("error", resolve));
    const decoder = new TextDecoder();
    let rest = "";
    input.on("data", (chunk: Buffer) => {
      this.#chunks.push(chunk);
      const lines = decoder.decode(chunk, { stream: true }).split("\n");
      lines[0] = rest + lines[0];
      rest = lines.pop() ?? "";
      for (const line of lines) this.#receive(line);
      this.#events.emit("data");
    });
  }

  get bytes(): Buffer {
    return Buffer.concat(this.#chunks);
  }

  /** Sends messages in one write. A string goes as it is, with a newline. */
  send(...messages: (object | string)[]): void {
    const line = (message: object | string) =>
      typeof message === "string"
        ? message
        : JSON.stringify(Array.isArray(message) ? message : { jsonrpc: "2.0", ...message });
    this.output.write(messages.map((message) => `${line(message)}\n`).join(""));
  }

  async until<T>(check: () => T): Promise<NonNullable<T>> {
    for (;;) {
      const found = check();
      if (found) return found;
      await once(this.#events, "data");
    }
  }

  /** The first message that fits, whenever it came. */
  sees(fits: (message: any) => unknown): Promise<any> {
    return this.until(() => this.messages.find(fits));
  }

  answerTo(id: unknown): Promise<any> {
    return this.sees((message) => message.id === id && !message.method);
  }

  request(method: string, params: object = {}, id: unknown = `h${this.#nextId++}`): Promise<any> {
    this.send({ id, method, params });
    return this.answerTo(id);
  }

  call(name: string, args: object = {}, _meta?: object): Promise<any> {
    return this.request("tools/call", { name, arguments: args, _meta });
  }

  #receive(line: string): void {
    this.lines.push(line);
    let message;
    try {
      message = JSON.parse(line);
    } catch {
      return;
    }
    if (typeof message !== "object" || message === null) return;
    this.messages.push(message);
    // Streams in memory deliver at once, and no real peer answers inside our own write.
    queueMicrotask(() => this.onMessage?.(message));
  }
}
