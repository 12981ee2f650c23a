/** Every field that a state of ours can have. */
export const STATE_FIELDS = [
  "customer_request",
  "later_customer_messages",
  "agent_last_message",
  "earlier_lookups",
  "latest_results",
  "flow_goal",
  "pending_call",
  "agent_said_last",
  "customer_replied",
  "call",
] as const;

export type StateField = (typeof STATE_FIELDS)[number];

/** What is wrong with a list of fields to omit. A misspelt name must not pass, or the field would be sent. */
export function omitProblem(fields: string[]): string | undefined {
  const unknown = fields.find((field) => !STATE_FIELDS.some((known) => known === field));
  return unknown && `No state has a field named ${unknown}. Choose from ${STATE_FIELDS.join(", ")}.`;
}
