import type { Arbiter } from "../../../core/flows/arbiter.ts";
import type { Flow } from "../../../core/flows/format.ts";
import type { Recording } from "../../../core/replay/recording.ts";
import {
  type DecisionPoint,
  type Simulation,
  type SimulationOptions,
  simulateStepwise,
} from "../../../core/replay/simulate.ts";
import type { Query } from "../model/request.ts";
import type { Survey } from "../model/survey.ts";
import { decisionQuery, opinionOf, type Predicate } from "./question.ts";
import { type Rated, rank } from "./rank.ts";

/** One recorded session, ready to be played against a flow. */
export interface Scene {
  recording: Recording;
  flow: Flow;
  options: SimulationOptions;
}

/** One decision of a replay. `used` is undefined where the agent's wish cannot be known. */
export interface Posed {
  query: Query;
  offers: (Rated & { key: string; used: boolean | undefined })[];
}

const queryAt = (flow: Flow, predicates: Predicate[], { offers, said, seen }: DecisionPoint) =>
  decisionQuery(flow, predicates, offers, { said, calls: seen });

/** Plays a session by the flow's own chances, and gives the question that each decision would pose. */
export function playByReach({ recording, flow, options }: Scene, predicates: Predicate[]) {
  const posed: Posed[] = [];
  const stops = simulateStepwise(recording, flow, options);
  for (;;) {
    const next = stops.next(undefined);
    if (next.done) return { played: next.value, posed };
    const stop = next.value;
    const offers = stop.offers.map((offer) => {
      const { tool, key, chance } = offer;
      return { tool, key, chance, used: stop.wanted(offer) };
    });
    posed.push({ query: queryAt(flow, predicates, stop), offers });
  }
}

/** Plays a session as the proxy would serve it: a decision without an answer keeps the flow's own chances. */
export async function playByArbiter(scene: Scene, arbiter: Arbiter, survey: Survey): Promise<Simulation> {
  const stops = simulateStepwise(scene.recording, scene.flow, scene.options);
  let next = stops.next(undefined);
  while (!next.done) {
    const { offers } = next.value;
    const { response } = await survey.ask(queryAt(scene.flow, arbiter.predicates, next.value));
    next = stops.next(response && rank(arbiter, offers, opinionOf(response.answers, arbiter.predicates, offers)));
  }
  return next.value;
}
