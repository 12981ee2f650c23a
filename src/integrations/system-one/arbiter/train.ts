import { totalsOf } from "../../../core/evaluate/replay.ts";
import type { Flow } from "../../../core/flows/format.ts";
import type { Simulation } from "../../../core/replay/simulate.ts";
import type { Episode } from "../../../core/sessions/episode.ts";
import type { Survey } from "../model/survey.ts";
import { fitWeights, samplesOf, type TaskPlace, taskPlaces } from "./fit.ts";
import { playByArbiter, playByReach, type ReplayInput } from "./play.ts";
import { opinionOf, PREDICATES } from "./question.ts";
import { neutralWeights, toArbiter } from "./rank.ts";

export interface Training {
  /** The flow that was learned from all the episodes. */
  flow: Flow;
  episodes: Episode[];
  /** Learns a flow from the first episodes, and sets the second up to be played against it. */
  holdOut(training: Episode[], heldOut: Episode[]): ReplayInput[];
  survey: Survey;
}

export type TrainedArbiter = NonNullable<Awaited<ReturnType<typeof trainArbiter>>>;

/**
 * Fits an arbiter on decisions by flows that had not seen the session's task, since a flow is too sure of itself on
 * its own sessions. Undefined if no decision got an answer, or if the survey stopped early.
 */
export async function trainArbiter(training: Training) {
  const { flow, survey } = training;
  const sessions = heldOutInputs(training).map((input) => ({ ...input, ...playByReach(input, PREDICATES) }));
  const posed = sessions.flatMap(({ place, posed }) => posed.map((decision) => ({ place, ...decision })));
  const replies = await survey.askAll(posed.map(({ query }) => query));
  const answered = posed.flatMap(({ place, offers }, index) => {
    const response = replies[index]?.response;
    return response
      ? [{ place, offers, model: response.model, opinion: opinionOf(response.answers, PREDICATES, offers) }]
      : [];
  });
  const model = answered.at(-1)?.model;
  if (model === undefined || survey.stopped) return undefined;

  const { weights, weightsWithout, informative, logLoss } = fitWeights(
    samplesOf(answered, PREDICATES),
    neutralWeights(PREDICATES),
  );
  const byReach = sessions.map(({ played }) => played);
  const byArbiter = informative
    ? await survey.map(sessions, (session) => {
        return playByArbiter(session, toArbiter(model, PREDICATES, weightsWithout(session.place.fold)), survey);
      })
    : byReach;
  const netShare = (simulations: Simulation[]) => totalsOf(flow, simulations, (played) => played).net;
  const net = { reach: netShare(byReach), arbiter: netShare(byArbiter) };
  return {
    /** Its answers have weight only if it beat the flow's own estimate. */
    arbiter: toArbiter(model, PREDICATES, net.arbiter > net.reach ? weights : neutralWeights(PREDICATES)),
    decisions: answered.length,
    informative,
    logLoss,
    /** Shares of all turns, replayed on tasks that neither the flow nor the weights had seen. */
    net,
  };
}

function heldOutInputs({ flow, episodes, holdOut }: Training): (ReplayInput & { place: TaskPlace })[] {
  const places = taskPlaces(flow, episodes);
  return [...new Set(places.map(({ fold }) => fold))].flatMap((fold) => {
    const inFold = (_: unknown, index: number) => places[index]?.fold === fold;
    const others = episodes.filter((episode, index) => !inFold(episode, index));
    const inputs = others.length > 0 ? holdOut(others, episodes.filter(inFold)) : [];
    return places.filter(inFold).flatMap((place, index) => (inputs[index] ? [{ ...inputs[index], place }] : []));
  });
}
