export type ChatRole = "user" | "assistant" | "tool" | "other";

const ROLES = new Map<string, ChatRole>([
  ["user", "user"],
  ["human", "user"],
  ["assistant", "assistant"],
  ["ai", "assistant"],
  ["model", "assistant"],
  ["tool", "tool"],
  ["function", "tool"],
  ["system", "other"],
  ["developer", "other"],
]);

/** Who speaks under a role as any vendor spells it, or undefined for a word that we do not know. */
export const roleNamed = (written: string): ChatRole | undefined => ROLES.get(written.trim().toLowerCase());
