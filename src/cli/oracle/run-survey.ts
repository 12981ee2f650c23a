import { closeSync, fchmodSync, fstatSync, mkdirSync, openSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import { causeOf, StrettoError } from "../../base/errors.ts";
import { plural } from "../../base/text.ts";
import { AnswerCache } from "../../oracle/cache.ts";
import { Oracle } from "../../oracle/oracle.ts";
import type { Request } from "../../oracle/request.ts";
import { type Estimate, Survey } from "../../oracle/survey.ts";
import { PRIVATE_FILE_MODE, PRIVATE_FOLDER_MODE, writeFileAtomically } from "../../store/atomic.ts";
import { dataLayout, expandPath } from "../../store/home.ts";
import { rememberPlaces } from "../../store/places.ts";
import { note, warn } from "../output.ts";
import { startProgress } from "../progress.ts";
import type { CacheFlags, OracleFlags } from "./options.ts";

export function openCache({ oracleCache }: CacheFlags): AnswerCache {
  return new AnswerCache(oracleCache ? expandPath(oracleCache) : dataLayout().oracleCache, writeFileAtomically);
}

/**
 * Gives `work` a survey that reports its estimate, progress and cost on stderr. What `work` prints stands even
 * if the survey stopped early; the command then fails with the reason.
 */
export async function runSurvey<Result>(flags: OracleFlags, work: (survey: Survey) => Promise<Result>) {
  const kind = flags.oracle ?? "jev";
  const cache = openCache(flags);
  const dumpPath = flags.oracleDump && expandPath(flags.oracleDump);
  const dump = dumpPath ? openDump(dumpPath) : undefined;
  await rememberPlaces([cache.folder, dumpPath]);
  const progress = startProgress();
  const survey = new Survey(new Oracle({ kind, cache, omit: flags.oracleOmit ?? [], warn }), {
    budgetDollars: flags.oracleBudget,
    concurrency: flags.oracleConcurrency,
    onRequest: dump?.add,
    onEstimate: (estimate) => note(estimateInWords(estimate, kind === "jev" ? flags.oracleBudget : undefined)),
    onProgress: (done, total) => (done < total ? progress.update("Asking", done, total) : progress.end()),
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

function estimateInWords({ requests, cached, dollars: cost }: Estimate, budget: number | undefined): string {
  const counts = `${plural(requests, "request")}, ${cached} of them cached`;
  return budget === undefined
    ? `Estimated cost: $0.00, since replay sends nothing (${counts}; the rest would cost ${dollars(cost)}).`
    : `Estimated cost: ${dollars(cost)} (${counts}; the budget is ${dollars(budget)}).`;
}

/** One request a line, exactly as it is sent, so that `stretto ask` can read a dump and a line hashes to its key. */
function openDump(path: string) {
  const attempt = <Value>(action: () => Value): Value => {
    try {
      return action();
    } catch (error) {
      throw new StrettoError(`cannot write the request dump ${path}: ${causeOf(error)}`, "Check --oracle-dump.");
    }
  };
  const file = attempt(() => {
    mkdirSync(dirname(path), { recursive: true, mode: PRIVATE_FOLDER_MODE });
    const opened = openSync(path, "w", PRIVATE_FILE_MODE);
    if (fstatSync(opened).isFile()) fchmodSync(opened, PRIVATE_FILE_MODE);
    return opened;
  });
  return {
    add: ({ body }: Request) => attempt(() => writeFileSync(file, `${body}\n`)),
    close: () => closeSync(file),
  };
}
