import { AnswerCache } from "../../integrations/system-one/model/cache.ts";
import { Oracle, type OracleKind } from "../../integrations/system-one/model/oracle.ts";
import { type CostEstimate, Survey } from "../../integrations/system-one/model/survey.ts";
import { openDump } from "../../integrations/system-one/offline/request-dump.ts";
import { type DataLayout, expandPath } from "../../storage/files/home.ts";
import { rememberPlaces } from "../../storage/formats/places.ts";
import { StrettoError } from "../../util/errors.ts";
import { plural } from "../../util/text.ts";
import type { Listener } from "../inputs/sessions.ts";

export const DEFAULT_BUDGET_DOLLARS = 5;
export const DEFAULT_CONCURRENCY = 8;

/** How to ask the System-One model. */
export interface AskOptions extends Listener {
  layout: DataLayout;
  oracle?: OracleKind;
  oracleCache?: string;
  oracleOmit?: string[];
  oracleDump?: string;
  /** In dollars. */
  budget?: number;
  concurrency?: number;
}

/** For a workflow that asks only when it is told to. */
export function asksModel({ oracle, oracleDump, onWarning }: AskOptions): boolean {
  if (!oracle && oracleDump)
    onWarning("--oracle-dump does nothing without --oracle. Add --oracle replay to send nothing.");
  return oracle !== undefined;
}

export function openCache({ oracleCache, layout, onWarning }: AskOptions): AnswerCache {
  return new AnswerCache(oracleCache ?? layout.oracleCache, onWarning);
}

/** Gives `work` a survey that reports its estimate, progress and cost. `stopped` says why it ended early, if it did. */
export async function runSurvey<Result>(options: AskOptions, work: (survey: Survey) => Promise<Result>) {
  const { oracle: kind = "jev", oracleOmit: omit = [], onWarning, onNote } = options;
  const { budget = DEFAULT_BUDGET_DOLLARS, concurrency = DEFAULT_CONCURRENCY } = options;
  const cache = openCache(options);
  const dumpPath = options.oracleDump && expandPath(options.oracleDump);
  const dump = dumpPath ? await openDump(dumpPath) : undefined;
  await rememberPlaces([cache.folder, dumpPath], options.layout.home);
  const survey = new Survey(new Oracle({ kind, cache, omit, warn: onWarning }), {
    budgetDollars: budget,
    concurrency,
    onRequest: dump?.add,
    onEstimate(estimate) {
      if (estimate.requests > 0) onNote?.(estimateInWords(estimate, kind === "jev" ? budget : undefined));
    },
    onProgress: (done, total) => options.onProgress?.("Asking", done, total),
  });
  try {
    const result = await work(survey);
    const stopped = reasonToStop(survey);
    for (const { failure, count } of stopped ? [] : survey.failures.values()) {
      onWarning(`${plural(count, "request")} got no answer: ${failure.cause}. ${failure.next}`);
    }
    return { result, stopped };
  } finally {
    dump?.close();
    const { requests, asked, cached, spentDollars } = survey.tally;
    if (requests > 0)
      onNote?.(`Answers: ${cached} from the cache, ${asked} from the model, for ${dollars(spentDollars)}.`);
  }
}

/** The survey stopped early, or the service answered nothing of what it was asked. */
function reasonToStop({ stopped, failures, tally }: Survey): StrettoError | undefined {
  const refusal = [...failures.values()].find(({ failure }) => failure.kind !== "not-cached")?.failure;
  const reason = stopped ?? (tally.unanswered === tally.requests ? refusal : undefined);
  const left = `${tally.unanswered} of ${plural(tally.requests, "request")} unanswered`;
  return reason && new StrettoError(`stopped asking the model, with ${left}: ${reason.cause}`, reason.next);
}

function dollars(amount: number): string {
  return `$${amount === 0 || amount >= 0.1 ? amount.toFixed(2) : amount.toPrecision(2)}`;
}

function estimateInWords({ requests, cached, dollars: cost }: CostEstimate, budget: number | undefined): string {
  const counts = `${plural(requests, "request")}, ${cached} of them cached`;
  return budget === undefined
    ? `Estimated cost: $0.00, since replay sends nothing (${counts}; the rest would cost ${dollars(cost)}).`
    : `Estimated cost: ${dollars(cost)} (${counts}; the budget is ${dollars(budget)}).`;
}
