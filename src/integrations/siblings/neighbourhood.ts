// Which of the proxies around one belong to a conversation. Where that is in doubt, none does.
import { isUniqueName, type LotState } from "../../runtime/lot.ts";
import type { SiblingMessage } from "./messages.ts";

/** A host connects to all its servers within this time. */
const CONNECTING_MS = 60_000;
const MAX_NAMES = 256;

/** What a proxy says of itself, by which the others tell whose sibling it is. */
export interface Standing {
  server: string;
  /** The same for the proxies of one host process and project. A listener's sessions have none. */
  host?: string;
  /** Whether it answers for any conversation of its caller's, as a listener's stateless session does. */
  isShared: boolean;
  startedMs: number;
  /** The conversations that called it, and those that a sibling told it of, the latest first. */
  called: string[];
  told: string[];
  lot: LotState;
}

/** One more conversation for a standing. */
export interface Note {
  how: "called" | "told";
  name: string;
}

/** Returns false if the standing already has it. */
export function addNote(standing: Standing, { how, name }: Note): boolean {
  if (standing[how].includes(name)) return false;
  if (standing[how].unshift(name) > MAX_NAMES) standing[how].pop();
  return true;
}

/** Another proxy. Messages reach it in order, and never before `send` has returned. */
export interface Neighbour {
  readonly standing: Standing;
  send(message: SiblingMessage): void;
}

/** The proxy at the centre. */
export interface Resident {
  readonly standing: Standing;
  receive(from: Neighbour, message: SiblingMessage): void;
  /** That one has ended, or can no longer be reached. */
  lost(neighbour: Neighbour): void;
}

/** The proxies of one host process, or a listener's sessions that have one caller. */
export interface Neighbourhood {
  neighbours(): Neighbour[];
  /** The resident's standing has changed: by this note, if that is all. */
  announce(note?: Note): void;
  leave(): void;
}

/**
 * By server: the proxies that share a conversation with this one.
 *
 * @param ownServers whether the host starts servers for each conversation, so that a proxy in use is that one's alone
 */
export function siblingsAmong<Other extends Pick<Neighbour, "standing">>(
  neighbours: Other[],
  own: Standing,
  name: string | undefined,
  ownServers = false,
): Map<string, Other> {
  const unique = name !== undefined && isUniqueName(name) ? name : undefined;
  // A listener's hosts are many, and may all have one token.
  if (own.host === undefined && unique === undefined) return new Map();
  const isTaken = ({ called, told }: Standing) => ownServers && [...called, ...told].some((other) => other !== name);
  const free = neighbours.filter(({ standing }) => standing.host === own.host && !isTaken(standing));
  const servers = [own, ...free.map(({ standing }) => standing)].map(({ server }) => server);
  const isCrowded = new Set(servers).size < servers.length;
  const cameTogether = ({ startedMs }: Standing) =>
    own.host !== undefined || (!own.isShared && Math.abs(startedMs - own.startedMs) <= CONNECTING_MS);
  // The surest sign first.
  const ranks = [
    neighbours.filter(({ standing }) => unique && (standing.isShared || standing.called.includes(unique))),
    neighbours.filter(({ standing }) => unique && standing.told.includes(unique)),
    isCrowded ? [] : free.filter(({ standing }) => cameTogether(standing)),
  ];
  const found = new Map<string, Other>();
  const settled = new Set([own.server]);
  for (const rank of ranks) {
    for (const neighbour of rank) {
      const { server } = neighbour.standing;
      if (settled.has(server)) continue;
      settled.add(server);
      if (rank.every((other) => other === neighbour || other.standing.server !== server)) found.set(server, neighbour);
    }
  }
  return found;
}
