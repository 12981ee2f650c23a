// Agents ask for the same record with different page sizes, switches and lists of fields.
import { groupBy, sumOf } from "../../util/collections.ts";
import { type Binding, bindingName } from "../flows/bindings.ts";
import type { Flow, FlowLookup } from "../flows/format.ts";
import { canonicalJson, type Json } from "../json/json.ts";
import { inEpoch } from "../replay/recording.ts";
import type { Call } from "../sessions/episode.ts";
import { argumentsOf, type Tool } from "../sessions/tool.ts";
import { namesPosition, namesRecord } from "./constants.ts";
import type { Explained, Explanation } from "./explanation.ts";
import type { TrainingSession } from "./training-session.ts";

/** Above this share the other variants are too rare to matter. */
const MAX_USUAL_SHARE = 0.9;

/** A text, an id or a position says which records are wanted. Any other optional argument says only how. */
const isOption = (arg: string, value: Json, required: string[]): boolean =>
  !required.includes(arg) &&
  (typeof value !== "string" || value === "") &&
  !namesRecord({ arg }) &&
  !(namesPosition(arg) && Number(value) > 1);

function withoutOptions({ args }: Pick<Binding, "args">, required: string[]): Binding["args"] {
  const kept = Object.entries(args).filter(
    ([arg, source]) => !("constant" in source && isOption(arg, source.constant, required)),
  );
  return Object.fromEntries(kept);
}

const weightOf = (explains: Explained[]) => sumOf(explains, ({ session }) => session.weight);

/** Puts one binding in the place of those that differ only in options: the usual one, with the reads of all. */
export function poolVariants(explanations: Explanation[], tools: Map<string, Tool>): Explanation[] {
  const families = groupBy(explanations, ({ binding }) => {
    const { required } = argumentsOf(tools.get(binding.tool) ?? { name: binding.tool });
    return bindingName({ ...binding, args: withoutOptions(binding, required) });
  });
  return [...families.values()].flatMap((family) => {
    const allowed = family.filter(({ needs }) => needs.length === 0);
    const [usual] = allowed.sort((a, b) => weightOf(b.explains) - weightOf(a.explains) || b.exact - a.exact);
    if (!usual) return family;
    const explains = [...new Map(family.flatMap((each) => each.explains).map((one) => [one.call, one])).values()];
    const share = weightOf(usual.explains) / weightOf(explains);
    const pooled =
      share > MAX_USUAL_SHARE ? usual : { ...usual, explains, exact: usual.exact / share, usualShare: share };
    return [pooled, ...family.filter(({ needs }) => needs.length > 0)];
  });
}

/** Whether the agent goes on to make this call, with whatever options, before its next write. */
export function wantsVariant(
  { calls, wantedAt }: TrainingSession,
  at: { epoch: number; position: number },
  offer: Call,
  lookup: FlowLookup,
  flow: Flow,
): boolean {
  const required = flow.tools[offer.tool]?.required ?? [];
  const core = withoutOptions(lookup, required);
  const coreOf = ({ args }: Call) =>
    canonicalJson(
      Object.fromEntries(
        Object.entries(args).filter(([arg, value]) => Object.hasOwn(core, arg) || !isOption(arg, value, required)),
      ),
    );
  return calls.some(
    (call) =>
      call.tool === offer.tool &&
      call.epoch === at.epoch &&
      (wantedAt.get(inEpoch(at.epoch, call.key)) ?? -1) > at.position &&
      coreOf(call) === coreOf(offer),
  );
}
