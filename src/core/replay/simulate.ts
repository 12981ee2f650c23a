import type { Flow } from "../flows/format.ts";
import type { Decision, JudgedOffer, Offer } from "../predict/offer.ts";
import type { Run } from "../predict/run.ts";
import { DEFAULT_MAX_CHARS, Speculator, type SpeculatorOptions } from "../predict/speculator.ts";
import type { ToolResult } from "../sessions/episode.ts";
import { EMPTY_RESULT, type RecordedResults } from "./recorded-results.ts";
import { inEpoch, type RecordedCall, type Recording } from "./recording.ts";

export interface SimulationOptions extends SpeculatorOptions {
  results: RecordedResults;
  /** False plays the episode as a host without hooks would: the proxy hears nothing. */
  conversation?: boolean;
  /** The most that a host shows of one result. */
  maxChars?: number;
  /** Ends a chain at its second stand-in result, so that made-up results teach little. */
  shortStandIns?: boolean;
}

/** A moment at which the speculator decides. */
export interface DecisionPoint {
  site: string;
  /** The place, in the episode's steps, of the turn that carries the lookups. */
  step: number;
  offers: Offer[];
  /** Whether the agent goes on to make this call before its next write. Undefined where that cannot be known. */
  wanted(offer: Offer): boolean | undefined;
  /** What the proxy had heard and seen by then, lookups included. Later stops add to the same lists. */
  said: { role: "user" | "assistant"; text: string }[];
  seen: Pick<RecordedCall, "tool" | "args" | "result">[];
}

export interface SimulatedLookup {
  offer: JudgedOffer;
  epoch: number;
  /** The beat whose result carried it. */
  entry: number;
  chars: number;
  delivered: boolean;
  /** The share of a saved turn that it earned; 0 if the agent still needed that turn for another call. */
  credit: number;
  /** `unknown` when the recorded agent was given the same lookup, so its wishes cannot be seen. */
  use: "used" | "detour" | "unknown";
}

export interface Simulation {
  turns: number;
  saved: number;
  lookups: SimulatedLookup[];
  /** Each turn of calls, with those that no lookup had answered. */
  played: { entry: number; calls: RecordedCall[]; remaining: RecordedCall[] }[];
  decisions: { decision: Decision; entry: number; epoch: number; wanted: DecisionPoint["wanted"] }[];
}

/**
 * Plays a recorded episode against the speculator, assuming that the agent skips a call whose result it already has.
 * It stops before each decision, where the caller may hand back the offers with other chances.
 */
export function* simulateStepwise(
  recording: Recording,
  flow: Flow,
  options: SimulationOptions,
): Generator<DecisionPoint, Simulation, Offer[] | undefined> {
  const speculator = new Speculator(flow, options);
  const outcome: Simulation = { turns: 0, saved: 0, lookups: [], played: [], decisions: [] };
  const unused = new Map<string, SimulatedLookup>();
  const said: DecisionPoint["said"] = [];
  const seen: DecisionPoint["seen"] = [];
  const stoodIn = new Set<string>();
  let epoch = 0;

  /** Sends a turn's calls together, and returns a run for each result. */
  function* send(calls: RecordedCall[]): Generator<{ site: string; run: Run }> {
    const tickets = calls.map((call) => ({ call, ticket: speculator.called(call) }));
    epoch += calls.filter((call) => call.write).length;
    for (const { call, ticket } of tickets) {
      seen.push(call);
      if (!call.result) {
        speculator.abandoned(ticket);
        continue;
      }
      const maxChars = (options.maxChars ?? DEFAULT_MAX_CHARS) - call.result.text.length;
      yield { site: call.tool, run: speculator.returned(ticket, call.result, { maxChars }) };
    }
  }

  /** Runs take turns, round by round, as they do when a server answers each round at once. */
  function* lookUp(
    calls: RecordedCall[],
    entry: number,
    step: number,
  ): Generator<DecisionPoint, void, Offer[] | undefined> {
    let runs: Iterable<{ site: string; run: Run }> = send(calls);
    const made: SimulatedLookup[] = [];
    for (let again = true; again; ) {
      const going: { site: string; run: Run }[] = [];
      for (const { site, run } of runs) {
        const at = epoch;
        const wanted = ({ key }: Offer) =>
          recording.given.has(inEpoch(at, key)) ? undefined : (recording.wantedAt.get(inEpoch(at, key)) ?? -1) > entry;
        const offers = run.offers();
        const decision = run.decide(
          (offers.length > 0 && (yield { site, step, offers, wanted, said, seen })) || offers,
        );
        outcome.decisions.push({ decision, entry, epoch, wanted });
        for (const offer of decision.lookups) {
          const result = answerTo(offer);
          run.settle(offer, result);
          seen.push({ tool: offer.tool, args: offer.args, result });
          const use = wanted(offer) === undefined ? "unknown" : "detour";
          made.push({ offer, epoch, entry, chars: result.text.length, delivered: false, credit: 0, use });
        }
        if (decision.lookups.length > 0) going.push({ site, run });
        else for (const { offer } of run.finish().delivered) deliver(made.find((lookup) => lookup.offer === offer));
      }
      runs = going;
      again = going.length > 0;
    }
    outcome.lookups.push(...made);
  }

  function answerTo({ key, tool, basis }: Offer): ToolResult {
    const known = options.results.answer(recording, epoch, key);
    if (known) return known;
    const builtOnStandIn = stoodIn.has(basis?.list ?? "");
    stoodIn.add(key);
    return builtOnStandIn && options.shortStandIns ? EMPTY_RESULT : options.results.standIn(recording, tool);
  }

  function deliver(lookup: SimulatedLookup | undefined): void {
    if (!lookup) return;
    lookup.delivered = true;
    unused.set(inEpoch(lookup.epoch, lookup.offer.key), lookup);
  }

  for (const [index, entry] of recording.entries.entries()) {
    if (entry.kind === "gap") {
      epoch++;
      speculator.gap();
    } else if (entry.kind === "given") {
      const missing = entry.calls.filter((call) => !unused.has(inEpoch(call.epoch, call.key)));
      for (const call of missing) for (const { run } of send([call])) run.abandon();
    } else if (entry.kind === "calls") {
      outcome.turns++;
      const answers = entry.calls.map((call) => (call.fresh ? unused.get(inEpoch(call.epoch, call.key)) : undefined));
      const remaining = entry.calls.filter((_, i) => !answers[i]);
      const saved = entry.calls.length > 0 && remaining.length === 0 && !entry.needed;
      for (const answer of answers) {
        if (answer) Object.assign(answer, { use: "used", credit: saved ? 1 / answers.length : 0 });
      }
      if (saved) outcome.saved++;
      outcome.played.push({ entry: index, calls: entry.calls, remaining });
      yield* lookUp(remaining, index, entry.step);
    } else {
      if (entry.kind === "reply") outcome.turns++;
      if (options.conversation === false) continue;
      const role = entry.kind === "user" ? "user" : "assistant";
      speculator.hear(role, entry.text);
      said.push({ role, text: entry.text });
    }
  }
  return outcome;
}

/** Plays an episode to its end with the flow's own chances. */
export function simulate(recording: Recording, flow: Flow, options: SimulationOptions): Simulation {
  const stops = simulateStepwise(recording, flow, options);
  for (;;) {
    const next = stops.next(undefined);
    if (next.done) return next.value;
  }
}
