// The workflows that put questions to the System-One model.
import { readVoucher, type Tool } from "../../core/sessions/tool.ts";
import { DEFAULT_CONFIRM_THRESHOLD } from "../../integrations/system-one/confirm/question.ts";
import { reviewWrites } from "../../integrations/system-one/confirm/review.ts";
import type { Survey } from "../../integrations/system-one/model/survey.ts";
import { readRequestsFile } from "../../integrations/system-one/offline/requests-file.ts";
import { matchRecords } from "../../integrations/system-one/surveys/match.ts";
import { StrettoError } from "../../util/errors.ts";
import { plural } from "../../util/text.ts";
import { readEpisodes, type SessionInput } from "../inputs/sessions.ts";
import { type AskOptions, asksModel, runSurvey } from "./survey.ts";

interface WritesInput extends SessionInput, AskOptions {
  /** The tools that count as writes. By default, every tool that is not a known read does. */
  confirmTools?: string[];
}

/** Checks that users agreed to the recorded writes. It asks the model only if the input names an oracle. */
export async function runConfirm(input: WritesInput & { confirmThreshold?: number }) {
  const { episodes, tools } = await readEpisodes(input);
  const options = { isJudged: writeTest(tools, input), threshold: input.confirmThreshold ?? DEFAULT_CONFIRM_THRESHOLD };
  const review = async (survey?: Survey) => ({
    ...(await reviewWrites(episodes, { ...options, survey })),
    oracle: survey?.tally,
  });
  return asksModel(input) ? runSurvey(input, review) : { result: await review(), stopped: undefined };
}

/** Asks which record the user meant at each recorded write. */
export async function runMatch(input: WritesInput) {
  const { episodes, tools } = await readEpisodes(input);
  const isWrite = writeTest(tools, input);
  return runSurvey(input, async (survey) => ({
    ...(await matchRecords(episodes, isWrite, survey)),
    oracle: survey.tally,
  }));
}

/** Answers a file of requests, in order. A request without an answer has an `error`, and sets `stopped`. */
export async function runAsk(file: string, options: AskOptions) {
  const queries = await readRequestsFile(file, options.onWarning);
  const { result, stopped } = await runSurvey(options, async (survey) => {
    const replies = await survey.askAll(queries);
    const keys = queries.map((query) => survey.oracle.prepare(query).key);
    const answers = replies.map(({ response, failure }, index) => ({
      key: keys[index],
      ...response,
      error: failure?.cause,
    }));
    return { answers, unanswered: survey.tally.unanswered };
  });
  if (stopped || result.unanswered === 0) return { result: result.answers, stopped };
  const problem = `${plural(result.unanswered, "request")} got no answer`;
  return { result: result.answers, stopped: new StrettoError(problem, 'Their lines have an "error".') };
}

function writeTest(tools: Tool[], { confirmTools, onWarning }: WritesInput): (tool: string) => boolean {
  if (confirmTools) return (tool) => confirmTools.includes(tool);
  const reads = new Set(tools.filter((tool) => readVoucher(tool, false)).map(({ name }) => name));
  if (reads.size === 0) {
    onWarning(
      "no tool is marked read-only, so every call counts as a write. Give --tools FILE or --confirm-tools A,B.",
    );
  }
  return (tool) => !reads.has(tool);
}
