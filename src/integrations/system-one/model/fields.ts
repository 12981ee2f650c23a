import { StrettoError } from "../../../util/errors.ts";

/** Every field that a state of ours can have. */
const STATE_FIELDS = [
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
];

/** Gives back the fields of `--oracle-omit`. A misspelt name must not pass, or the field would be sent. */
export function checkOmitted(fields: string[]): string[] {
  const unknown = fields.find((field) => !STATE_FIELDS.includes(field));
  if (unknown === undefined) return fields;
  throw new StrettoError(
    `cannot omit ${unknown}: no state has such a field`,
    `Choose from ${STATE_FIELDS.join(", ")}.`,
  );
}
