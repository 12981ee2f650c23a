// How a proxy under a flow across servers hears of a write on a server outside that flow. Every proxy with a policy
// loads this file, and none keeps a connection for it.
import { connectToProxies, type ProxySocket } from "../../proxy-sockets/sockets.ts";

const KIND = "write";
/** The longest that one write holds others' lookups back. */
const MAX_WRITE_MS = 30_000;

/** It says nothing of the call. */
export interface WriteNotice {
  server: string;
  hostProcess: string;
  /** The conversation's name, or "" if it has none. */
  name: string;
  /** The servers that hear of the write as siblings. */
  told: string[];
}

/** Takes the start of a write, and returns what takes its end. */
export type OnWrite = (notice: WriteNotice) => () => void;

export interface WriteNotices {
  post: OnWrite;
  /** Returns what stops it. */
  watch(onWrite: OnWrite): () => void;
}

/** Among one host's proxies. A notice is a connection that lasts as long as the write, or its proxy. */
export function noticesBySocket(socket: ProxySocket, onError: (error: unknown) => void): WriteNotices {
  return {
    post(notice) {
      const channels = connectToProxies(socket.contextFolder(), process.ppid, MAX_WRITE_MS, [process.pid]);
      for (const channel of channels) channel.send({ kind: KIND, notice });
      return () => {
        for (const channel of channels) channel.end();
      };
    },
    watch: (onWrite) =>
      socket.listen(KIND, (channel, { notice }) => void channel.next().then(onWrite(notice as WriteNotice)), onError),
  };
}

const watchers = new Set<OnWrite>();

/** Among the sessions of a listener, whichever of its servers they are on. */
export const noticesInProcess: WriteNotices = {
  post(notice) {
    const ends = [...watchers].map((onWrite) => onWrite(notice));
    return () => {
      for (const end of ends) end();
    };
  },
  watch(onWrite) {
    watchers.add(onWrite);
    return () => void watchers.delete(onWrite);
  },
};
