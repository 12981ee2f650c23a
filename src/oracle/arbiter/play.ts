import type { Arbiter } from "../../flow/arbiter.ts";
import type { Flow } from "../../flow/format.ts";
import { type Rehearsal, type RehearsalOptions, rehearsal, type Stop } from "../../flow/rehearsal/rehearse.ts";
import type { Script } from "../../flow/rehearsal/script.ts";
import type { Query } from "../request.ts";
import type { Survey } from "../survey.ts";
import { decisionQuery, opinionOf, type Predicate } from "./question.ts";
import { type Rated, rank } from "./rank.ts";

/** One recorded session, ready to be played against a flow. */
export interface Scene {
  script: Script;
  flow: Flow;
  options: RehearsalOptions;
}

/** One decision of a replay. `used` is undefined where the agent's wish cannot be known. */
export interface Posed {
  query: Query;
  offers: (Rated & { key: string; used: boolean | undefined })[];
}

const queryAt = (flow: Flow, predicates: Predicate[], { offers, said, seen }: Stop) =>
  decisionQuery(flow, predicates, offers, { said, calls: seen });

/** Plays a session by the flow's own chances, and gives the question that each decision would pose. */
export function playByReach({ script, flow, options }: Scene, predicates: Predicate[]) {
  const posed: Posed[] = [];
  const stops = rehearsal(script, flow, options);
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
export async function playByArbiter(scene: Scene, arbiter: Arbiter, survey: Survey): Promise<Rehearsal> {
  const stops = rehearsal(scene.script, scene.flow, scene.options);
  let next = stops.next(undefined);
  while (!next.done) {
    const { offers } = next.value;
    const { response } = await survey.ask(queryAt(scene.flow, arbiter.predicates, next.value));
    next = stops.next(response && rank(arbiter, offers, opinionOf(response.answers, arbiter.predicates, offers)));
  }
  return next.value;
}
