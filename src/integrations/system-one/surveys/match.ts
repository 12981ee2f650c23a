import { isJsonObject, stringifyJson } from "../../../core/json/json.ts";
import type { Episode } from "../../../core/sessions/episode.ts";
import { groupBy } from "../../../util/collections.ts";
import { type ListedRecord, picksOf } from "../confirm/records.ts";
import { likeliestOption } from "../model/answer.ts";
import { head } from "../model/clip.ts";
import { MAX_OPTIONS } from "../model/request.ts";
import { callsWithHistory, exchangeOf } from "../model/state.ts";
import type { Survey } from "../model/survey.ts";
import { ARGUMENT_QUESTION, agreementOf, argumentQuery } from "./choices.ts";

const RECORD_CHARS = 600;

export type MatchReport = Awaited<ReturnType<typeof matchRecords>>;

/** At each write that picks among records, asks which one the user meant, and compares that with the agent's pick. */
export async function matchRecords(episodes: Episode[], isWrite: (tool: string) => boolean, survey: Survey) {
  const choices = callsWithHistory(episodes, isWrite)
    .filter(({ history }) => exchangeOf(history))
    .flatMap((write) => choicesOf(picksOf(write.call, write.history.calls)).map((choice) => ({ ...write, ...choice })));
  const withFields = !survey.oracle.omits("latest_results");
  const replies = await survey.askAll(
    choices.map(({ history, call, argument, records }) => {
      const options = Object.fromEntries(records.map((record, at) => [optionName(at), describe(record, withFields)]));
      return argumentQuery(history, call, { argument, ask: "Which record does the customer mean?", options });
    }),
  );
  const answered = choices.flatMap((choice, index) => {
    const answers = replies[index]?.response?.answers;
    const option = answers && likeliestOption(answers, ARGUMENT_QUESTION);
    const record = choice.records.find((_, at) => optionName(at) === option);
    return record ? [{ ...choice, record, agreed: choice.chosen.includes(record) }] : [];
  });
  return {
    sessions: episodes.length,
    /** Arguments of writes that picked among the records of a list. */
    choices: choices.length,
    ...agreementOf(
      answered.map(({ call, argument, agreed, chosen, records }) => {
        return { group: `${call.tool}.${argument}`, agreed, baseline: chosen.length / records.length };
      }),
    ),
    disagreements: answered
      .filter(({ agreed }) => !agreed)
      .map(({ episode, call, argument, chosen, record }) => {
        return { episode, tool: call.tool, argument, agentChose: chosen.map(idOf), modelChose: idOf(record) };
      }),
  };
}

/** One choice for each argument, from the newest list of its first id. Taking the whole list is no choice. */
function choicesOf(picks: ReturnType<typeof picksOf>) {
  return [...groupBy(picks, ({ argument }) => argument)].flatMap(([argument, own]) => {
    const records = own[0]?.lists[0]?.records.filter(({ ids }) => ids.length > 0) ?? [];
    const chosen = records.filter(({ ids }) => own.some(({ id }) => ids.includes(id)));
    return chosen.length < records.length && records.length <= MAX_OPTIONS ? [{ argument, records, chosen }] : [];
  });
}

/** Options are numbered, so that the cached answer holds no id. */
const optionName = (index: number) => `record_${index + 1}`;

const idOf = ({ ids }: ListedRecord) => ids.join(" ");

function describe(record: ListedRecord, withFields: boolean): string {
  const fields = withFields && isJsonObject(record.value) ? `: ${stringifyJson(record.value)}` : "";
  return head(idOf(record) + fields, RECORD_CHARS);
}
