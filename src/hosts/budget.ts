import { DEFAULT_BUDGET, type HostBudget } from "../core/sessions/budget.ts";
import { HOSTS } from "./known.ts";

/** The budget of the host that gave this `clientInfo` name, or that put these keys in a call's `_meta`. */
export function budgetOf(clientName: string | undefined, meta: object = {}): HostBudget {
  const known = Object.values(HOSTS).flatMap((host) => host.results ?? []);
  const found =
    known.find(({ client }) => client.test(clientName ?? "")) ?? known.find(({ metaKey }) => metaKey in meta);
  return found?.budget ?? DEFAULT_BUDGET;
}
