import { createHash } from "node:crypto";
import { readdirSync, readFileSync, statSync } from "node:fs";
import { createServer, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { join } from "node:path";

export const KEY = "ts-key-that-must-stay-secret";

export const sha256 = (text: string) => createHash("sha256").update(text).digest("hex");

/** Gives the probability of yes, or of each option. */
export type Mind = (state: any, name: string, question: any) => number | Record<string, number> | undefined;

export interface Behaviour {
  mind?: Mind;
  /** Returns true if it has dealt with the response itself. */
  intercept?: (response: ServerResponse, request: any, count: number) => unknown;
  tokens?: (body: string) => number;
}

function answer(question: any, opinion: ReturnType<Mind>) {
  if (question.type === "noul") return { type: "noul", noul: opinion ?? 0.5 };
  const options = Object.keys(question.criteria);
  const chances = options.map((option) => [option, opinion ? (opinion[option] ?? 0) : 1 / options.length] as const);
  const probabilities = Object.fromEntries(chances.map(([option, chance]) => [option, Math.round(chance * 100) / 100]));
  // The real service does not always choose its likeliest option either.
  return { type: "choice", choice: options[0], probabilities, confidence: 0.5 };
}

/** A loopback server that keeps the contract of POST /v1/systemone, and remembers what it was sent. */
export async function startStandIn(behaviour: Behaviour = {}) {
  const bodies: string[] = [];
  const load = { now: 0, most: 0, tokens: 0 };
  const server = createServer(async (incoming, response) => {
    let body = "";
    for await (const chunk of incoming.setEncoding("utf8")) body += chunk;
    if (incoming.method !== "POST" || incoming.url !== "/v1/systemone") return response.writeHead(404).end();
    if (incoming.headers.authorization !== `Bearer ${KEY}`) return response.writeHead(401).end();
    bodies.push(body);
    load.most = Math.max(load.most, ++load.now);
    response.on("close", () => load.now--);
    const request = JSON.parse(body);
    if (await behaviour.intercept?.(response, request, bodies.length)) return undefined;
    const answers = Object.entries(request.questions).map(([name, question]) => {
      return [name, answer(question, behaviour.mind?.(request.state, name, question))];
    });
    const usage = { input_tokens: behaviour.tokens?.(body) ?? Math.ceil(body.length / 4), output_tokens: 1 };
    load.tokens += usage.input_tokens;
    response.writeHead(200, { "content-type": "application/json" });
    // The echo checks that we keep nothing of a response but its answers.
    return response.end(JSON.stringify({ model: "jev-1.0", answers: Object.fromEntries(answers), usage, request }));
  });
  await new Promise<void>((resolve) => server.listen(0, "127.0.0.1", resolve));
  server.unref();
  return {
    behaviour,
    bodies,
    load,
    requests: (): any[] => bodies.map((body) => JSON.parse(body)),
    env: { TYPESAFE_BASE_URL: `http://127.0.0.1:${(server.address() as AddressInfo).port}`, TYPESAFE_API_KEY: KEY },
    close: () => {
      server.closeAllConnections();
      return new Promise((resolve) => server.close(resolve));
    },
  };
}

export type StandIn = Awaited<ReturnType<typeof startStandIn>>;

/** Fails as a careless service would, repeating the key and the state. Retries are told not to wait. */
export const failWith = (status: number) => (response: ServerResponse, request: unknown) =>
  response.writeHead(status, { "retry-after": "0" }).end(JSON.stringify({ error: { message: KEY, request } }));

/** Every way in which the service can let us down, with the words that we then use. */
export const FAULTS: [string, NonNullable<Behaviour["intercept"]>, RegExp][] = [
  ["401", failWith(401), /refused the key \(HTTP 401\)/],
  ["413", failWith(413), /too large \(HTTP 413\)/],
  ["422", failWith(422), /rejected the request \(HTTP 422\)/],
  ["429", failWith(429), /limiting our requests \(HTTP 429\)/],
  ["503", failWith(503), /failed \(HTTP 503\)/],
  ["529", failWith(529), /failed \(HTTP 529\)/],
  ["a body that is not JSON", (response) => response.end(`<html>${KEY}`), /does not answer/],
  ["a missing answer", (response) => response.end('{"model":"m","answers":{},"usage":{}}'), /does not answer/],
];

/** The files under a folder, which need not exist, with their text. */
export function filesUnder(folder: string): Map<string, string> {
  const names = statSync(folder, { throwIfNoEntry: false }) ? readdirSync(folder, { recursive: true }).map(String) : [];
  const files = names.filter((name) => statSync(join(folder, name)).isFile());
  return new Map(files.map((name) => [name, readFileSync(join(folder, name), "utf8")]));
}

export const parseLines = (text: string): any[] =>
  text
    .split("\n")
    .filter(Boolean)
    .map((line) => JSON.parse(line));
