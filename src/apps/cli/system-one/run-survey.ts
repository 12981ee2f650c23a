import { AnswerCache } from "../../../integrations/system-one/model/cache.ts";
import { Oracle } from "../../../integrations/system-one/model/oracle.ts";
import { type CostEstimate, Survey } from "../../../integrations/system-one/model/survey.ts";
import { openDump } from "../../../integrations/system-one/offline/request-dump.ts";
import { writeFileAtomically } from "../../../storage/files/atomic.ts";
import { dataLayout, expandPath } from "../../../storage/files/home.ts";
import { rememberPlaces } from "../../../storage/formats/places.ts";
import { StrettoError } from "../../../util/errors.ts";
import { plural } from "../../../util/text.ts";
import { note, showProgress, warn } from "../../terminal/output.ts";
import type { OracleFlags } from "./flags.ts";

export function openCache({ oracleCache }: Pick<OracleFlags, "oracleCache">): AnswerCache {
  return new AnswerCache(oracleCache ?? dataLayout().oracleCache, writeFileAtomically, warn);
}

/**
 * Gives `work` a survey that reports its estimate, progress and cost on stderr. What `work` prints stands even
 * if the survey stopped early; the command then fails with the reason.
 */
export async function runSurvey<Result>(flags: OracleFlags, work: (survey: Survey) => Promise<Result>) {
  const kind = flags.oracle ?? "jev";
  const cache = openCache(flags);
  const dumpPath = flags.oracleDump && expandPath(flags.oracleDump);
  const dump = dumpPath ? await openDump(dumpPath) : undefined;
  await rememberPlaces([cache.folder, dumpPath]);
  const survey = new Survey(new Oracle({ kind, cache, omit: flags.oracleOmit ?? [], warn }), {
    budgetDollars: flags.budget,
    concurrency: flags.concurrency,
    onRequest: dump?.add,
    onEstimate(estimate) {
      if (estimate.requests > 0) note(estimateInWords(estimate, kind === "jev" ? flags.budget : undefined));
    },
    onProgress: (done, total) => showProgress("Asking", done, total),
  });
  try {
    const result = await work(survey);
    stopIfCutShort(survey);
    for (const { failure, count } of survey.failures.values()) {
      warn(`${plural(count, "request")} got no answer: ${failure.cause}. ${failure.next}`);
    }
    return result;
  } finally {
    dump?.close();
    const { requests, asked, cached, spentDollars } = survey.tally;
    if (requests > 0) note(`Answers: ${cached} from the cache, ${asked} from the model, for ${dollars(spentDollars)}.`);
  }
}

/** Fails if the survey stopped early, or if the service answered nothing of what it was asked. */
function stopIfCutShort({ stopped, failures, tally }: Survey): void {
  const refusal = [...failures.values()].find(({ failure }) => failure.kind !== "not-cached")?.failure;
  const reason = stopped ?? (tally.unanswered === tally.requests ? refusal : undefined);
  if (!reason) return;
  const left = `${tally.unanswered} of ${plural(tally.requests, "request")} unanswered`;
  throw new StrettoError(`stopped asking the model, with ${left}: ${reason.cause}`, reason.next);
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
