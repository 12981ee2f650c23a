import { type SavingsOptions, savingsOf } from "../core/evaluate/savings/savings.ts";
import { openSessions, type SessionInput } from "./inputs/sessions.ts";

/** Compares served conversations with held-out ones. `server` is the one that they belong to, if that is known. */
export async function runSavings(input: SessionInput & SavingsOptions) {
  const usages = await (await openSessions(input)).usages();
  return { report: savingsOf(usages, input), server: input.name ?? usages.at(-1)?.domain };
}
