import type { ToolResult } from "../../episode/episode.ts";
import type { Flow } from "../format.ts";
import type { Decision, JudgedOffer, Offer } from "../offer.ts";
import type { Run } from "../run.ts";
import { DEFAULT_MAX_CHARS, Speculator, type SpeculatorOptions } from "../speculator.ts";
import { type AnswerBook, EMPTY_RESULT } from "./answer-book.ts";
import { inEpoch, type Script, type ScriptedCall } from "./script.ts";

export interface RehearsalOptions extends SpeculatorOptions {
  book: AnswerBook;
  /** False plays the episode as a host without hooks would: the proxy hears nothing. */
  conversation?: boolean;
  /** The most that a host shows of one result. */
  maxChars?: number;
  /** Ends a chain at its second stand-in result, so that made-up results teach little. */
  shortStandIns?: boolean;
}

/** A moment at which the speculator decides. */
export interface Stop {
  site: string;
  /** The place, in the episode's steps, of the turn that carries the lookups. */
  step: number;
  offers: Offer[];
  /** Whether the agent goes on to make this call before its next write. Undefined where that cannot be known. */
  wanted(offer: Offer): boolean | undefined;
  /** What the proxy had heard and seen by then, lookups included. Later stops add to the same lists. */
  said: { role: "user" | "assistant"; text: string }[];
  seen: Pick<ScriptedCall, "tool" | "args" | "result">[];
}

export interface RehearsedLookup {
  offer: JudgedOffer;
  epoch: number;
  /** The beat whose result carried it. */
  beat: number;
  chars: number;
  delivered: boolean;
  /** The share of a saved turn that it earned; 0 if the agent still needed that turn for another call. */
  credit: number;
  /** `unknown` when the recorded agent was given the same lookup, so its wishes cannot be seen. */
  use: "used" | "detour" | "unknown";
}

export interface Rehearsal {
  turns: number;
  saved: number;
  lookups: RehearsedLookup[];
  /** Each turn of calls, with those that no lookup had answered. */
  played: { beat: number; calls: ScriptedCall[]; remaining: ScriptedCall[] }[];
  decisions: { decision: Decision; beat: number; epoch: number; wanted: Stop["wanted"] }[];
}

/**
 * Plays a recorded episode against the speculator, assuming that the agent skips a call whose result it already has.
 * It stops before each decision, where the caller may hand back the offers with other chances.
 */
export function* rehearsal(
  script: Script,
  flow: Flow,
  options: RehearsalOptions,
): Generator<Stop, Rehearsal, Offer[] | undefined> {
  const speculator = new Speculator(flow, options);
  const outcome: Rehearsal = { turns: 0, saved: 0, lookups: [], played: [], decisions: [] };
  const unused = new Map<string, RehearsedLookup>();
  const said: Stop["said"] = [];
  const seen: Stop["seen"] = [];
  const stoodIn = new Set<string>();
  let epoch = 0;

  /** Sends a turn's calls together, and returns a run for each result. */
  function* send(calls: ScriptedCall[]): Generator<{ site: string; run: Run }> {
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
  function* lookUp(calls: ScriptedCall[], beat: number, step: number): Generator<Stop, void, Offer[] | undefined> {
    let runs: Iterable<{ site: string; run: Run }> = send(calls);
    const made: RehearsedLookup[] = [];
    for (let again = true; again; ) {
      const going: { site: string; run: Run }[] = [];
      for (const { site, run } of runs) {
        const at = epoch;
        const wanted = ({ key }: Offer) =>
          script.given.has(inEpoch(at, key)) ? undefined : (script.wantedAt.get(inEpoch(at, key)) ?? -1) > beat;
        const offers = run.offers();
        const decision = run.decide(
          (offers.length > 0 && (yield { site, step, offers, wanted, said, seen })) || offers,
        );
        outcome.decisions.push({ decision, beat, epoch, wanted });
        for (const offer of decision.lookups) {
          const result = answerTo(offer);
          run.settle(offer, result);
          seen.push({ tool: offer.tool, args: offer.args, result });
          const use = wanted(offer) === undefined ? "unknown" : "detour";
          made.push({ offer, epoch, beat, chars: result.text.length, delivered: false, credit: 0, use });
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
    const known = options.book.answer(script, epoch, key);
    if (known) return known;
    const builtOnStandIn = stoodIn.has(basis?.list ?? "");
    stoodIn.add(key);
    return builtOnStandIn && options.shortStandIns ? EMPTY_RESULT : options.book.standIn(script, tool);
  }

  function deliver(lookup: RehearsedLookup | undefined): void {
    if (!lookup) return;
    lookup.delivered = true;
    unused.set(inEpoch(lookup.epoch, lookup.offer.key), lookup);
  }

  for (const [index, beat] of script.beats.entries()) {
    if (beat.kind === "gap") {
      epoch++;
      speculator.gap();
    } else if (beat.kind === "given") {
      const missing = beat.calls.filter((call) => !unused.has(inEpoch(call.epoch, call.key)));
      for (const call of missing) for (const { run } of send([call])) run.abandon();
    } else if (beat.kind === "calls") {
      outcome.turns++;
      const answers = beat.calls.map((call) => (call.fresh ? unused.get(inEpoch(call.epoch, call.key)) : undefined));
      const remaining = beat.calls.filter((_, i) => !answers[i]);
      const saved = beat.calls.length > 0 && remaining.length === 0 && !beat.needed;
      for (const answer of answers) {
        if (answer) Object.assign(answer, { use: "used", credit: saved ? 1 / answers.length : 0 });
      }
      if (saved) outcome.saved++;
      outcome.played.push({ beat: index, calls: beat.calls, remaining });
      yield* lookUp(remaining, index, beat.step);
    } else {
      if (beat.kind === "reply") outcome.turns++;
      if (options.conversation === false) continue;
      const role = beat.kind === "user" ? "user" : "assistant";
      speculator.hear(role, beat.text);
      said.push({ role, text: beat.text });
    }
  }
  return outcome;
}

/** Plays an episode to its end with the flow's own chances. */
export function rehearse(script: Script, flow: Flow, options: RehearsalOptions): Rehearsal {
  const stops = rehearsal(script, flow, options);
  for (;;) {
    const next = stops.next(undefined);
    if (next.done) return next.value;
  }
}
