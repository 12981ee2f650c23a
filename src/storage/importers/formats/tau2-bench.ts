import type { Json, JsonObject } from "../../../core/json/json.ts";
import { labelAt, listAt, memberAt, numberAt, objectAt, objectsAt, stringAt } from "../../../core/json/members.ts";
import type { Episode } from "../../../core/sessions/episode.ts";
import { toolsOf } from "../chat/message.ts";
import { stepsOfMessages } from "../chat/transcript.ts";
import { eachRecord, type Format } from "../records/format.ts";

/** A results file lists its simulations. A results folder holds each in a file of its own. */
function simulationsIn(value: Json): JsonObject[] | undefined {
  if (listAt(value, "simulations")) return objectsAt(value, "simulations");
  return memberAt(value, "task_id") && memberAt(value, "termination_reason") ? objectsAt([value]) : undefined;
}

export const tau2BenchFormat: Format = {
  id: "tau2-bench",
  title: "τ²-bench results",
  recognises: (value) => simulationsIn(value) !== undefined,
  read: eachRecord("a τ²-bench result", (value, fallbackId) =>
    simulationsIn(value)?.map((simulation, index) =>
      episodeOf(simulation, objectAt(value, "info"), `${fallbackId}.${index + 1}`),
    ),
  ),
};

function episodeOf(simulation: JsonObject, info: JsonObject | undefined, fallbackId: string): Episode {
  const messages = objectsAt(simulation, "messages").flatMap((message) =>
    listAt(message, "tool_messages") ? objectsAt(message, "tool_messages") : [message],
  );
  const definitions = objectsAt(Object.values(objectAt(info, "environment_info", "tool_defs") ?? {}));
  return {
    id: labelAt(simulation, "id") ?? fallbackId,
    steps: stepsOfMessages(messages.filter(isAgents)),
    tools: toolsOf(
      definitions.map((tool) => ({ ...tool, description: tool.doc ?? null, parameters: tool.params ?? null })),
    ),
    task: labelAt(simulation, "task_id"),
    reward: numberAt(simulation, "reward_info", "reward"),
    domain: stringAt(info, "environment_info", "domain_name"),
    agent: stringAt(info, "agent_info", "llm"),
  };
}

/** Leaves out the simulated user's own tool calls, and the fixed greeting that no model wrote. */
function isAgents(message: JsonObject, index: number): boolean {
  const makesCalls = objectsAt(message, "tool_calls").length > 0;
  if (message.role === "assistant") return index > 0 || makesCalls || objectAt(message, "usage") !== undefined;
  return message.role === "user" ? !makesCalls : message.requestor !== "user";
}
