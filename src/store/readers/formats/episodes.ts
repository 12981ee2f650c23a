import type { AgentCall, Step } from "../../../episode/episode.ts";
import { isJsonObject, type JsonObject, tryParseJson } from "../../../episode/json.ts";
import { labelAt, listAt, numberAt, objectsAt, stringAt } from "../../../episode/members.ts";
import { Damage, type Format } from "../format.ts";

/** One episode a line: OpenAI chat messages, with the task and the reward where they are known. */
export const episodesFormat: Format = {
  id: "episodes",
  title: "episodes of chat messages",
  recognises: (value) => listAt(value, "messages") !== undefined,
  async *read(records, { name, skip }) {
    for await (const { value, line } of records) {
      if (!listAt(value, "messages")) {
        skip(new Damage(line, "is not an episode"));
        continue;
      }
      yield {
        id: labelAt(value, "id") ?? `${name}#${line}`,
        steps: stepsOf(objectsAt(value, "messages")),
        task: labelAt(value, "task"),
        domain: stringAt(value, "domain"),
        agent: stringAt(value, "agent"),
        reward: numberAt(value, "reward"),
      };
    }
  },
};

function stepsOf(messages: JsonObject[]): Step[] {
  const steps: Step[] = [];
  const open = new Map<string | undefined, AgentCall>();
  for (const message of messages) {
    const text = stringAt(message, "content") ?? "";
    if (message.role === "user") steps.push({ kind: "user", text });
    if (message.role === "tool") {
      const call = open.get(stringAt(message, "tool_call_id"));
      if (call) call.result = { text, failed: message.is_error === true };
    }
    if (message.role !== "assistant") continue;
    const calls = objectsAt(message, "tool_calls").map((entry) => {
      const args = tryParseJson(stringAt(entry, "function", "arguments") ?? "");
      const call = { tool: stringAt(entry, "function", "name") ?? "", args: isJsonObject(args) ? args : {} };
      open.set(stringAt(entry, "id"), call);
      return call;
    });
    steps.push(calls.length > 0 ? { kind: "calls", calls, ...(text && { text }) } : { kind: "reply", text });
  }
  return steps;
}
