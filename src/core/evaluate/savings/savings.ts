import { groupBy, sumOf } from "../../../util/collections.ts";
import { type Comparison, compare, type Stratum } from "./compare.ts";
import { caveatsOf, type Findings, type SavingsVerdict, verdictInWords } from "./findings.ts";
import type { Usage } from "./usage.ts";

/** Fewer conversations than this in either group give no interval. */
const MIN_GROUP = 5;
/** A change in turns under this share is not worth waiting for. */
const SMALLEST_CHANGE = 0.05;
/** Standard errors that a true change must span to be seen four times in five. */
const DETECTABLE_ERRORS = 2.8;

export interface SavingsOptions {
  /** The price of a million input tokens. */
  price?: number;
  /** What every turn reads beside the session: the system prompt, and other servers' tools. */
  promptTokens?: number;
}

export interface Savings extends Findings {
  /** The verdict in one sentence. */
  summary: string;
  caveats: string[];
}

/** Compares the conversations that were served with those that were held out. */
export function savingsOf(usages: Usage[], options: SavingsOptions = {}): Savings {
  const all = groupsOf(usages.filter(({ toolCalls }) => toolCalls > 0));
  const { strata, randomised } = stratify(all);
  const size = (group: keyof Stratum<Usage>) => sumOf(strata, (stratum) => stratum[group].length);
  const [served, holdout] = [size("served"), size("holdout")];
  const compared = strata.flatMap((stratum) => [...stratum.served, ...stratum.holdout]);
  const enough = Math.min(served, holdout) >= MIN_GROUP && strata.every(isComparable);
  const measured = enough ? measure(strata, options) : undefined;
  const verdict = verdictOf(all, measured?.turns);
  const total = (field: "delivered" | "repeated" | "deliveredTokens") => sumOf(all.served, (usage) => usage[field]);
  const findings: Findings = {
    verdict,
    conversations: { served, holdout, leftOut: all.served.length + all.holdout.length - compared.length },
    randomised,
    repliesSeen: compared.filter(({ repliesSeen }) => repliesSeen).length > compared.length / 2,
    measured,
    moreConversations: verdict === "too-little-data" ? moreNeeded(compared, holdout, measured?.turns) : undefined,
    delivered: {
      conversations: all.served.length,
      lookups: total("delivered"),
      repeated: total("repeated"),
      tokens: Math.round(total("deliveredTokens")),
      estimatedTurnsSavedAtMost: total("delivered") - total("repeated"),
    },
  };
  return { summary: verdictInWords(findings), ...findings, caveats: caveatsOf(findings) };
}

function groupsOf(usages: Usage[]): Stratum<Usage> {
  return {
    holdout: usages.filter(({ mode }) => mode === "holdout"),
    served: usages.filter(({ mode }) => mode === "serve"),
  };
}

const byLot = ({ holdoutShare = 0 }: Usage): boolean => holdoutShare > 0 && holdoutShare < 1;
const isComparable = ({ holdout, served }: Stratum<Usage>): boolean => Math.min(holdout.length, served.length) >= 2;

/** Traffic changes over time and so may the share, so only one server's conversations at one share are compared. */
function stratify(all: Stratum<Usage>): { strata: Stratum<Usage>[]; randomised: boolean } {
  const drawn = [...all.holdout, ...all.served].filter(byLot);
  const lots = groupBy(drawn, ({ holdoutShare, domain }) => `${holdoutShare} ${domain}`);
  if (lots.size === 0) return { strata: [all], randomised: false };
  const strata = [...lots.values()].map(groupsOf);
  return { strata: strata.some(isComparable) ? strata.filter(isComparable) : strata, randomised: true };
}

function measure(strata: Stratum<Usage>[], { price, promptTokens = 0 }: SavingsOptions): Findings["measured"] {
  const by = (figure: (usage: Usage) => number) =>
    compare(strata.map(({ holdout, served }) => ({ holdout: holdout.map(figure), served: served.map(figure) })));
  const tokens = (usage: Usage) => usage.tokens + usage.readings * promptTokens;
  return {
    turns: by(({ turns }) => turns),
    toolCalls: by(({ toolCalls }) => toolCalls),
    serverCalls: by(({ toolCalls, lookups }) => toolCalls + lookups),
    tokens: by(tokens),
    money: price === undefined ? undefined : by((usage) => (tokens(usage) * price) / 1e6),
  };
}

function verdictOf({ served, holdout }: Stratum<Usage>, turns: Comparison | undefined): SavingsVerdict {
  if (!turns) {
    if (served.length + holdout.length === 0) return "not-served";
    return holdout.length > 0 || served.some(byLot) ? "too-little-data" : "no-holdout";
  }
  const [low, high] = turns.interval;
  if (low > 0) return "saves";
  if (high < 0) return "costs";
  return Math.max(-low, high) <= SMALLEST_CHANGE * turns.holdout ? "no-difference" : "too-little-data";
}

/** Enough to fill both groups, or, once they are filled, to see a change of the size that they suggest. */
function moreNeeded(compared: Usage[], holdout: number, turns: Comparison | undefined): number {
  const count = compared.length;
  const share = compared.findLast(byLot)?.holdoutShare ?? 0.5;
  const toFill = Math.max((MIN_GROUP - holdout) / share, (MIN_GROUP - (count - holdout)) / (1 - share), 1);
  const change = turns && Math.max(Math.abs(turns.saved), SMALLEST_CHANGE * turns.holdout);
  const toSee = change ? count * (((DETECTABLE_ERRORS * turns.standardError) / change) ** 2 - 1) : 0;
  return Number(Math.ceil(Math.max(toFill, toSee)).toPrecision(2));
}
