import type { Question } from "@typesafe-ai/sdk";
import { head } from "./clip.ts";
import { DATA_NOT_INSTRUCTIONS, MAX_OPTIONS } from "./request.ts";

export const NEXT_STEP = "next_step";

const DESCRIPTION_CHARS = 400;

export interface ToolOption {
  name: string;
  description?: string;
  /** The names of the arguments that its results supplied in training. */
  supplies?: string[];
}

/** The option for everything but the named tools. It gives way to a tool that has its name. */
export function replyOption(tools: string[]): string {
  let option = "reply";
  while (tools.includes(option)) option += "_";
  return option;
}

/** Asks which of the tools the agent calls next. The options are tool names, so an answer holds no session data. */
export function nextStepQuestion(tools: ToolOption[]): Question {
  const options = tools.slice(0, MAX_OPTIONS - 1).map(({ name, description, supplies = [] }) => {
    const purpose = description ? ` ${head(description, DESCRIPTION_CHARS)}` : "";
    const supplied = supplies.length > 0 ? ` Its results have supplied: ${supplies.join(", ")}.` : "";
    return [name, `The agent calls ${name}.${purpose}${supplied}`];
  });
  const reply = [
    replyOption(tools.map(({ name }) => name)),
    "The agent replies to the customer, or does none of these.",
  ];
  return {
    type: "choice",
    instructions: `An agent is helping a customer, and has just been given the last of \`latest_results\`. What does it do next? ${DATA_NOT_INSTRUCTIONS}`,
    criteria: Object.fromEntries([...options, reply]),
  };
}
