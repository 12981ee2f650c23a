import { groupBy, sumOf } from "../../../util/collections.ts";
import { byText } from "../../../util/text.ts";

/** One answered choice, against what the agent did. */
export interface Guess {
  group: string;
  agreed: boolean;
  /** The chance that a guess made without the state would have agreed. */
  baseline: number;
}

export interface Agreement {
  answered: number;
  agreed: number;
  /** How many such guesses would agree, on average. */
  baseline: number;
}

export type GroupedAgreement = Agreement & { groups: ({ name: string } & Agreement)[] };

export function agreementOf(guesses: Guess[]): GroupedAgreement {
  const count = (some: Guess[]): Agreement => ({
    answered: some.length,
    agreed: some.filter(({ agreed }) => agreed).length,
    baseline: sumOf(some, ({ baseline }) => baseline),
  });
  const groups = [...groupBy(guesses, ({ group }) => group)].map(([name, some]) => ({ name, ...count(some) }));
  return { ...count(guesses), groups: groups.sort((a, b) => byText(a.name, b.name)) };
}
