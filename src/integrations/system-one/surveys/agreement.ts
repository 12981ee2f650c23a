import { groupBy, sumOf } from "../../../util/collections.ts";
import { byText } from "../../../util/text.ts";

/** One answered choice, against what the agent did. */
export interface Guess {
  group: string;
  agreed: boolean;
  /** The chance that a guess made without the state would have agreed. */
  baseline: number;
}

export type GroupedAgreement = ReturnType<typeof agreementOf>;
export type Agreement = Omit<GroupedAgreement, "groups">;

export function agreementOf(guesses: Guess[]) {
  const count = (some: Guess[]) => ({
    answered: some.length,
    agreed: some.filter(({ agreed }) => agreed).length,
    /** How many guesses made without the state would agree, on average. */
    baseline: sumOf(some, ({ baseline }) => baseline),
  });
  const groups = [...groupBy(guesses, ({ group }) => group)].map(([name, some]) => ({ name, ...count(some) }));
  return { ...count(guesses), groups: groups.sort((a, b) => byText(a.name, b.name)) };
}
