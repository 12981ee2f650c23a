import { type JsonObject, stringifyJson } from "../../../core/json/json.ts";
import { type AgentCall, callKey } from "../../../core/sessions/episode.ts";
import { arbiterRecordSchema, callMark } from "../../../integrations/system-one/arbiter/record.ts";
import type { Confirmation } from "../../../integrations/system-one/confirm/confirm-log.ts";
import type { DecisionLine, LoggedOffer } from "../../../storage/formats/flow-log.ts";
import { previewOf } from "../../../storage/sessions/preview.ts";
import { excerptOf } from "./excerpt.ts";
import { judgeOutcome, loadSession, passedOver, type SessionSource } from "./loaded.ts";
import { originsOf } from "./origins.ts";

/** One of the agent's calls in full, with each lookup that it carried and each that was passed over. */
export async function callDetail(source: SessionSource, index: number) {
  const { calls } = await loadSession(source);
  const known = calls[index];
  if (!known) return undefined;
  const { decision, offers } = passedOver(known);
  const lookups = known.lookups.map((lookup) => {
    const key = callKey(lookup);
    const askedAt = calls.findIndex(({ call }, at) => at > index && call.tool === lookup.tool && callKey(call) === key);
    return {
      ...exchangeOf(lookup),
      state: lookup.state,
      omission: lookup.omission,
      // The later call with which the agent asked for the same.
      askedAt: askedAt < 0 ? undefined : askedAt,
      reason: lookup.offer && reasonOf(lookup.offer, lookup.decision),
      origins: originsOf(calls, index, lookup),
    };
  });
  return {
    ...exchangeOf(known.call),
    effect: known.effect,
    lookups,
    passed: offers.map((offer) => ({
      tool: offer.tool,
      args: offer.arguments && previewOf(offer.arguments),
      sources: offer.origins.map(({ arg, source }) => ({ arg, source })),
      reason: reasonOf(offer, decision),
    })),
    // Unlikely offers that the flow log leaves out.
    morePassed: decision?.more_offers ?? 0,
    // Whether `passed` and `handBack` are a shadowed flow's.
    inShadow: known.decisions[0]?.mode === "shadow",
    handBack: known.decisions.at(-1)?.hand_back,
    judgement: known.confirmation && judgementOf(known.confirmation),
  };
}

function exchangeOf({ tool, args, result, sentMs, answeredMs }: AgentCall) {
  return {
    tool,
    args: excerptOf(stringifyJson(args)),
    result: result && excerptOf(result.text),
    failed: result?.failed ?? false,
    startMs: sentMs,
    endMs: answeredMs,
  };
}

function reasonOf(offer: LoggedOffer, decision: DecisionLine | undefined) {
  const { verdict, cause, chance, threshold, evidence } = offer;
  const strongestFirst = evidence.toSorted((a, b) => Math.abs(b.weight) - Math.abs(a.weight));
  const arbiter = decision?.arbiter && arbiterOn(offer, decision.arbiter);
  return { verdict, cause, chance, threshold, decider: decision?.decider ?? "", evidence: strongestFirst, arbiter };
}

/** Which model set an offer's chance and what the flow alone had given it, or why the model did not answer. */
function arbiterOn({ tool, arguments: args }: LoggedOffer, logged: JsonObject) {
  // The line was read with every digit kept, and the record's schema takes plain numbers.
  const record = arbiterRecordSchema.safeParse(JSON.parse(stringifyJson(logged))).data;
  const mark = args && callMark(callKey({ tool, args }));
  return {
    model: record?.model,
    ownChance: record?.probabilities.find(({ call }) => call === mark)?.reach,
    unanswered: typeof logged.unanswered === "string" ? logged.unanswered : undefined,
  };
}

function judgementOf(confirmation: Confirmation) {
  const { mode, probability, threshold, word_list, unanswered, flagged } = confirmation;
  return {
    outcome: judgeOutcome(confirmation),
    enforced: mode === "enforce",
    probability: probability ?? undefined,
    threshold,
    wordList: word_list ?? undefined,
    unanswered,
    flagged: flagged.map(({ argument, value, named }) => ({
      argument,
      value: stringifyJson(value),
      named: named.map(stringifyJson),
    })),
  };
}
