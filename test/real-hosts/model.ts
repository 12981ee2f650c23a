// A scripted model: it searches a folder, reads each hit whose contents it has not been shown, and replies.
import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { onTestFinished } from "vitest";

export type Move = { tool: string; args: object } | { reply: string };

/** How one vendor's API carries a conversation. */
export interface Wire {
  /** The text of the tool results in a request, as the model sees them. */
  results(request: any): string[];
  events(move: Move, turn: number): object[];
}

export interface Task {
  folder: string;
  /** Contents by path. */
  files: Record<string, string>;
}

export class ScriptedModel {
  url = "";
  /** The tool results in each request of the current task. */
  requests: string[][] = [];
  #task: Task = { folder: "", files: {} };

  begin(task: Task): void {
    this.#task = task;
    this.requests = [];
  }

  async listen(wire: Wire): Promise<this> {
    const server = createServer(async (request, response) => {
      const body = Buffer.concat(await request.toArray()).toString();
      if (!/\/responses$|:streamGenerateContent/.test(request.url ?? "")) return response.writeHead(404).end();
      const results = wire.results(JSON.parse(body));
      const events = wire.events(this.#next(results), this.requests.push(results));
      response.writeHead(200, { "content-type": "text/event-stream" });
      return response.end(events.map((event) => `data: ${JSON.stringify(event)}\n\n`).join(""));
    });
    await once(server.listen(0, "127.0.0.1"), "listening");
    onTestFinished(() => void server.close().closeAllConnections());
    this.url = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
    return this;
  }

  #next(results: string[]): Move {
    const { folder, files } = this.#task;
    if (results.length === 0) return { tool: "search_files", args: { path: folder, pattern: "*.txt" } };
    const unread = Object.keys(files).find((path) => !results.join().includes(files[path]));
    const isStuck = results.length > Object.keys(files).length;
    return unread && !isStuck ? { tool: "read_text_file", args: { path: unread } } : { reply: "I have read them all." };
  }
}
