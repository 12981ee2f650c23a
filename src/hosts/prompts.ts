import { ADDED_CONTEXT } from "../core/sessions/added-context.ts";
import { APPENDIX_MARKER } from "../core/sessions/appendix.ts";
import { HOSTS } from "./known.ts";

const marks = Object.values(HOSTS).flatMap((host) => host.prompts ?? []);
const attachments = marks.flatMap((mark) => mark.attachments ?? []).join("|");
const OPENS_ATTACHMENT = new RegExp(`<(?:${attachments})[\\s>]`);
const UP_TO_LAST_CLOSING = new RegExp(`^.*</(?:${attachments})\\b[^<>]{0,200}>`, "s");

/**
 * What a person wrote of a message in the user's role, which may be nothing. Hosts send their own notices, commands'
 * output and other agents' words in that role too. Such text can forge its own end, so all that could be it is cut.
 */
export function personsWords(message: string): string {
  const opening = message.search(OPENS_ATTACHMENT);
  const closed = opening < 0 ? undefined : UP_TO_LAST_CLOSING.exec(message.slice(opening))?.[0];
  // A notice may stand between two attachments, and then what follows may be the notice's.
  const after = closed && noticeAt(closed) === undefined ? message.slice(opening + closed.length) : "";
  const bare = opening < 0 ? message : message.slice(0, opening) + after;
  const words = bare.slice(0, noticeAt(bare));
  return words === message ? message : words.trim();
}

function noticeAt(text: string): number | undefined {
  const ours = [text.search(ADDED_CONTEXT), text.indexOf(APPENDIX_MARKER)];
  const places = [...marks.map(({ notice }) => text.search(notice)), ...ours].filter((place) => place >= 0);
  return places.length > 0 ? Math.min(...places) : undefined;
}
