import { DEFAULT_BUDGET, type HostBudget } from "../core/sessions/budget.ts";
import { hostOfCall } from "./known.ts";

export function budgetOf(clientName: string | undefined, meta?: object): HostBudget {
  return hostOfCall(clientName, meta)?.budget ?? DEFAULT_BUDGET;
}
