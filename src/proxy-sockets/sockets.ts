// A proxy's local socket is named by the host's process and its own, so that the host's other children can find it.
// The hook program loads this file, so `node:net` is loaded only once there is a socket to use.
import { chmodSync, existsSync, mkdirSync, readdirSync, rmSync, statSync } from "node:fs";
import { join } from "node:path";
import { PRIVATE_FILE_MODE, PRIVATE_FOLDER_MODE } from "../storage/files/atomic.ts";
import { errorCode } from "../util/errors.ts";
import { Channel } from "./channel.ts";

/** The least that a system allows. It would cut a longer path short, and bind that. */
const MAX_PATH_BYTES = 103;
const MAX_CONNECTIONS = 64;
const CONNECTION_MS = 30_000;

const folderIn = (contextFolder: string) => join(contextFolder, "sockets");

/** Takes connections from this user's processes. Returns what stops it. Throws, or calls `onError`, if it cannot. */
export function listenForHost(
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

/** A channel to each proxy that this host has started and that listens. */
export function connectToProxies(contextFolder: string, hostPid: number, lifetimeMs: number): Channel[] {
  const folder = folderIn(contextFolder);
  if (!existsSync(folder) || !isPrivate(folder)) return [];
  return readdirSync(folder)
    .filter((name) => name.startsWith(`${hostPid}-`))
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
