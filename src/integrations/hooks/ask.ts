// The hook's side of the lookups on a message. `hook-listener.ts` in the proxy's folder is the other.
import { addedContext, CONTEXT_FENCE_CHARS } from "../../core/sessions/added-context.ts";
import { DEFAULT_BUDGET } from "../../core/sessions/budget.ts";
import type { Host } from "../../hosts/host.ts";
import { textOf } from "../../mcp/message.ts";
import type { Channel } from "../../proxy-sockets/channel.ts";
import { connectToProxies } from "../../proxy-sockets/sockets.ts";

/** The longest that a prompt is held. */
const DEADLINE_MS = 4000;
/** Of that, how long the proxies get to say who they are, and how long their answers get to arrive. */
const GREETING_MS = 1000;
const ANSWER_MS = 500;
/** What a host's limit leaves beside the `message` of its budget, for one server's fence. */
const FENCE_ROOM = 400;
const SEPARATOR = "\n\n";

interface Asking {
  host: Host;
  hostPid: number;
  folder: string;
  conversation: string;
  text: string;
}

interface Greeted {
  channel: Channel;
  server: string;
  /** Whether it has served this conversation, and any at all. */
  knows: boolean;
  isUsed: boolean;
}

/** The lookups of this conversation's proxies, as the text to add to the message. Empty if there are none. */
export async function askProxies({ host, hostPid, folder, conversation, text }: Asking): Promise<string> {
  const channels = connectToProxies(folder, hostPid, DEADLINE_MS);
  if (channels.length === 0) return "";
  try {
    const greeted = await Promise.all(channels.map((channel) => greet(channel, host, conversation)));
    const proxies = ownProxies(greeted.flat(), host).sort((a, b) => (a.server < b.server ? -1 : 1));
    const { message = host.budget?.size ?? DEFAULT_BUDGET.size } = host.budget ?? {};
    // A proxy takes the model to hold all that it sends, so each gets a share that is sure to fit.
    const share = Math.floor((message + FENCE_ROOM) / proxies.length) - SEPARATOR.length;
    const texts = proxies.map(async ({ channel, server }) => {
      const size = Math.min(message, share - Buffer.byteLength(addedContext(server, "", newFence())));
      const block = textOf((await channel.ask({ text, size, wait_ms: DEADLINE_MS - GREETING_MS - ANSWER_MS }))?.block);
      return block && block.length <= size ? [addedContext(server, block, newFence())] : [];
    });
    return (await Promise.all(texts)).flat().join(SEPARATOR);
  } finally {
    for (const channel of channels) channel.close();
  }
}

const newFence = () =>
  process
    .getBuiltinModule("node:crypto")
    .randomBytes(CONTEXT_FENCE_CHARS / 2)
    .toString("hex");

async function greet(channel: Channel, host: Host, conversation: string): Promise<Greeted[]> {
  const timer = setTimeout(() => channel.close(), GREETING_MS);
  const { server, knows, is_used } = (await channel.ask({ kind: "prompt", host: host.id, conversation })) ?? {};
  clearTimeout(timer);
  return typeof server === "string" ? [{ channel, server, knows: knows === true, isUsed: is_used === true }] : [];
}

/** One for each server. Where several could be this conversation's, asking none is better than asking another's. */
function ownProxies(all: Greeted[], { hooks }: Host): Greeted[] {
  const possible = all.filter(({ knows, isUsed }) => knows || !(isUsed && hooks?.serversPerConversation));
  return possible.filter((proxy) =>
    possible.every((other) => other === proxy || other.server !== proxy.server || (proxy.knows && !other.knows)),
  );
}
