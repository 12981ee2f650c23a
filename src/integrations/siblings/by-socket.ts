// The proxies of one host process. Each listens, and then connects to those that listen already.
import { guarded, warnOnce } from "../../mcp/stderr.ts";
import type { Channel, Line } from "../../proxy-sockets/channel.ts";
import { connectToProxies, type ProxySocket } from "../../proxy-sockets/sockets.ts";
import { causeOf } from "../../util/errors.ts";
import { VERSION } from "../../util/version.ts";
import type { SiblingMessage } from "./messages.ts";
import {
  addNote,
  type Neighbour,
  type Neighbourhood,
  type Note,
  type Resident,
  type Standing,
} from "./neighbourhood.ts";

const KIND = "sibling";
const GREETING_MS = 30_000;

/** Two proxies that start together connect twice. Each then sends on the first channel, and reads both. */
interface Link extends Neighbour {
  standing: Standing;
  channels: [Channel, ...Channel[]];
}

export class SocketNeighbourhood implements Neighbourhood {
  readonly #socket: ProxySocket;
  readonly #resident: Resident;
  readonly #links = new Map<number, Link>();
  readonly #dialling = new Set<Channel>();
  readonly #stopListening: () => void;
  readonly #failed = (error: unknown) => warnOnce(`cannot reach the host's other proxies: ${causeOf(error)}.`);
  #hasLeft = false;

  constructor(socket: ProxySocket, resident: Resident) {
    this.#socket = socket;
    this.#resident = resident;
    const accept = (channel: Channel, greeting: Line) => {
      channel.send(this.#greeting());
      void this.#follow(channel, greeting).catch(this.#failed);
    };
    this.#stopListening = socket.listen(KIND, accept, this.#failed);
    guarded("finding the host's other proxies", () => this.#dial());
  }

  neighbours(): Neighbour[] {
    return [...this.#links.values()];
  }

  announce(note?: Note): void {
    const line = note ? { note } : { standing: this.#resident.standing };
    for (const { channels } of this.#links.values()) channels[0].send(line);
  }

  leave(): void {
    this.#hasLeft = true;
    this.#stopListening();
    const linked = [...this.#links.values()].flatMap(({ channels }) => channels);
    for (const channel of [...this.#dialling, ...linked]) channel.close();
  }

  #greeting(): Line {
    return { kind: KIND, version: VERSION, pid: process.pid, standing: this.#resident.standing };
  }

  #dial(): void {
    const known = [process.pid, ...this.#links.keys()];
    for (const channel of connectToProxies(this.#socket.contextFolder(), process.ppid, GREETING_MS, known)) {
      this.#dialling.add(channel);
      channel
        .ask(this.#greeting())
        .finally(() => this.#dialling.delete(channel))
        .then((greeting) => this.#follow(channel, greeting))
        .catch(this.#failed);
    }
  }

  async #follow(channel: Channel, greeting: Line = {}): Promise<void> {
    const { version, pid } = greeting;
    const standing = greeting.standing as Standing | undefined;
    if (typeof version === "string" && version !== VERSION) {
      warnOnce(`another proxy of this host is of stretto ${version}, so the two share no lookups. Restart the host.`);
    }
    if (version !== VERSION || typeof pid !== "number" || !standing || this.#hasLeft) return channel.close();
    // The end of a call goes out just as its result goes to the host.
    const send: Link["send"] = (message) => channel.send(message, message.kind === "ended");
    const link = this.#links.get(pid) ?? { standing, channels: [channel], send };
    if (!link.channels.includes(channel)) link.channels.push(channel);
    this.#links.set(pid, link);
    // It may have changed since the greeting.
    link.channels[0].send({ standing: this.#resident.standing });
    await channel.follow((line) => {
      if (line.kind) this.#resident.receive(link, line as SiblingMessage);
      else if (line.note) addNote(link.standing, line.note as Note);
      else if (line.standing) link.standing = line.standing as Standing;
    });
    for (const each of link.channels) each.close();
    if (this.#links.get(pid) !== link) return;
    this.#links.delete(pid);
    this.#resident.lost(link);
    // It may only have been too slow to read what it was sent.
    if (!this.#hasLeft) this.#dial();
  }
}
