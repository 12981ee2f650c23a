import { isJsonObject, type JsonObject } from "../../../core/json/json.ts";
import { listAt, objectsAt } from "../../../core/json/members.ts";
import { isMessage } from "../chat/message.ts";
import { namingUnknownRoles, stepsOfMessages } from "../chat/transcript.ts";
import { type Format, notJson } from "../records/format.ts";

/** Bare chat messages. Each array of them is a conversation, and so is a file with one message a line. */
export const messagesFormat: Format = {
  id: "messages",
  title: "OpenAI and Anthropic message arrays",
  recognises: (value) => isMessage(value) || listAt(value)?.some(isMessage) === true,
  read: namingUnknownRoles(async function* (records, { name }) {
    let count = 0;
    const episodeOf = (messages: JsonObject[]) => ({ id: `${name}#${++count}`, steps: stepsOfMessages(messages) });
    let open: { array?: number; messages: JsonObject[] } = { messages: [] };
    for await (const { value, line, array } of records) {
      if (value === undefined) throw notJson(line);
      if (array !== open.array) {
        if (open.messages.length > 0) yield episodeOf(open.messages);
        open = { array, messages: [] };
      }
      if (Array.isArray(value)) yield episodeOf(objectsAt(value));
      else if (isJsonObject(value)) open.messages.push(value);
    }
    if (open.messages.length > 0) yield episodeOf(open.messages);
  }),
};
