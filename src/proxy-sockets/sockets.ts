// A proxy's local socket is named by the host's process and its own, so that the host's other children can find it.
// The hook program loads this file, so `node:net` is loaded only once there is a socket to use.
import { chmodSync, existsSync, mkdirSync, readdirSync, rmSync, statSync } from "node:fs";
import { join } from "node:path";
import { PRIVATE_FILE_MODE, PRIVATE_FOLDER_MODE } from "../storage/files/atomic.ts";
import { errorCode } from "../util/errors.ts";
import { Channel, type Line } from "./channel.ts";

/** The least that a system allows. It would cut a longer path short, and bind that. */
const MAX_PATH_BYTES = 103;
const MAX_CONNECTIONS = 64;
const CONNECTION_MS = 30_000;

const folderIn = (contextFolder: string) => join(contextFolder, "sockets");

/** A proxy's one socket. Each connection goes to whoever listens for the `kind` of its first line. */
export class ProxySocket {
  readonly contextFolder: () => string;
  readonly #listeners = new Map<unknown, (channel: Channel, greeting: Line) => void>();
  #stop: (() => void) | undefined;

  /** The folder is asked for only when it is needed, since a user may have no home. */
  constructor(contextFolder: () => string) {
    this.contextFolder = contextFolder;
  }

  /** Returns what stops it. */
  listen(
    kind: string,
    onChannel: (channel: Channel, greeting: Line) => void,
    onError: (error: unknown) => void,
  ): () => void {
    this.#listeners.set(kind, onChannel);
    try {
      this.#stop ??= listenForHost(
        this.contextFolder(),
        (channel) => void this.#route(channel).catch(onError),
        onError,
      );
    } catch (error) {
      onError(error);
    }
    return () => {
      if (!this.#listeners.delete(kind) || this.#listeners.size > 0) return;
      this.#stop?.();
      this.#stop = undefined;
    };
  }

  async #route(channel: Channel): Promise<void> {
    const greeting = await channel.next();
    const onChannel = this.#listeners.get(greeting?.kind);
    if (greeting && onChannel) onChannel(channel, greeting);
    else channel.close();
  }
}

/** Takes connections from this user's processes. Returns what stops it. Throws, or calls `onError`, if it cannot. */
function listenForHost(
  contextFolder: string,
  onChannel: (channel: Channel) => void,
  onError: (error: Error) => void,
): () => void {
  if (process.platform === "win32") throw new Error("Windows has no such socket");
  const folder = folderIn(contextFolder);
  const path = join(folder, `${process.ppid}-${process.pid}`);
  if (Buffer.byteLength(path) > MAX_PATH_BYTES) {
    throw new Error(`${path} is longer than the ${MAX_PATH_BYTES} bytes that a socket's path may have`);
  }
  mkdirSync(folder, { recursive: true, mode: PRIVATE_FOLDER_MODE });
  chmodSync(folder, PRIVATE_FOLDER_MODE);
  if (!isPrivate(folder)) throw new Error(`other users can open ${folder}`);
  for (const name of readdirSync(folder).filter(isLeftOver)) rmSync(join(folder, name), { force: true });
  const server = process.getBuiltinModule("node:net").createServer((socket) => {
    onChannel(new Channel(socket.unref(), CONNECTION_MS));
  });
  server.maxConnections = MAX_CONNECTIONS;
  server.on("error", onError).listen(path).unref();
  if (server.listening) chmodSync(path, PRIVATE_FILE_MODE);
  return () => void server.close();
}

/** A channel to each proxy that this host has started and that listens, but for those with the process ids in `except`. */
export function connectToProxies(
  contextFolder: string,
  hostPid: number,
  lifetimeMs: number,
  except: number[] = [],
): Channel[] {
  const folder = folderIn(contextFolder);
  if (!existsSync(folder) || !isPrivate(folder)) return [];
  return readdirSync(folder)
    .filter((name) => name.startsWith(`${hostPid}-`) && !except.some((pid) => name === `${hostPid}-${pid}`))
    .map((name) => new Channel(process.getBuiltinModule("node:net").connect(join(folder, name)), lifetimeMs));
}

function isPrivate(folder: string): boolean {
  const { uid, mode } = statSync(folder);
  return uid === process.getuid?.() && (mode & 0o077) === 0;
}

/** Whether it is the socket of a proxy that was killed. */
function isLeftOver(name: string): boolean {
  const pid = Number(/^\d+-([1-9]\d*)$/.exec(name)?.[1]);
  try {
    return pid === process.pid || (pid > 0 && !process.kill(pid, 0));
  } catch (error) {
    return errorCode(error) === "ESRCH";
  }
}
