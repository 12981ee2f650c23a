import { existsSync } from "node:fs";
import { promote } from "../../../core/evaluate/promote/promote.ts";
import { mayHaveTrained, wasServed } from "../../../core/evaluate/use.ts";
import type { Flow } from "../../../core/flows/format.ts";
import type { Episode } from "../../../core/sessions/episode.ts";
import { dataLayout } from "../../../storage/files/home.ts";
import { readFlowFile } from "../../../storage/formats/flow-file.ts";
import { saveFlow } from "../../../storage/formats/save-flow.ts";
import { plural } from "../../../util/text.ts";
import { SUGGESTED_HOLDOUT } from "../../../workflows/setup/next-step.ts";
import { commandWith, type FlagsOf } from "../../terminal/command.ts";
import { note, report, showProgress, warn } from "../../terminal/output.ts";
import { JSON_FLAG } from "../shared/flags.ts";
import { flowFlag, flowPath, outFlow, outPath } from "../shared/flows.ts";
import { INPUT_FLAGS, readInputs, SERVER_OPERAND } from "../shared/inputs.ts";
import { commandLine, nextStep, SOME_SERVER } from "../shared/next.ts";
import { POLICY_FLAGS, policyOf } from "../shared/policy-flags.ts";
import { promotionInWords } from "./promote-text.ts";

export const command = commandWith(INPUT_FLAGS, JSON_FLAG, POLICY_FLAGS)
  .description("The sessions may be shadowed or plainly recorded.")
  .addArgument(SERVER_OPERAND)
  .addOption(flowFlag("candidate"))
  .addOption(outFlow)
  .option("--keep-unproven", "also keep the lookups that need more sessions");
type Flags = FlagsOf<typeof command>;

command.action(async (name, flags) => {
  const out = outPath(name, flags);
  const given = await flowToPromote(name, flags);
  const { episodes, tools } = await readInputs(name, flags);
  if (given.arbiter) note("Lookups are judged on the flow's own chances; the arbiter is kept and not asked.");
  let replayed = 0;
  const { flow, ...promotion } = promote(given, evidenceAmong(episodes, given, flags), {
    ...policyOf(flags),
    tools,
    keepUnproven: flags.keepUnproven,
    onSession: () => showProgress("Replaying sessions", ++replayed),
  });
  const empty = Object.keys(flow.sites).length === 0;
  // A candidate that has yet to prove itself is not replaced by a flow that does nothing.
  const writes = !empty || flags.out !== undefined;
  const replaced = writes ? await saveFlow(out, flow) : undefined;
  report(flags, { ...promotion, out: writes ? out : undefined, replaced }, promotionInWords);

  const server = name ?? flow.domain ?? SOME_SERVER;
  if (!empty) {
    const serve = commandLine("wrap", server, "--flow", flags.out, "--holdout", SUGGESTED_HOLDOUT);
    nextStep(flags, "serve it, with a holdout to measure the saving", serve);
  } else if (promotion.lookups.some(({ verdict }) => verdict === "needs-more-sessions")) {
    const shadow = commandLine("wrap", server, "--flow", flags.flow, "--shadow");
    nextStep(flags, "gather more sessions in shadow, and promote again", shadow);
  } else {
    nextStep(flags, "learn a flow from the newer sessions", commandLine("learn", server));
  }
});

/** A candidate that is already promoted has lost its unproven lookups. The flow that is in shadow still has them. */
async function flowToPromote(name: string | undefined, flags: Flags): Promise<Flow> {
  const flow = await readFlowFile(flowPath(name, flags, "candidate"));
  const inUse = name === undefined || flags.flow !== undefined ? undefined : dataLayout().flow(name);
  if (!flow.promoted_on || !inUse || !existsSync(inUse)) return flow;
  const whole = await readFlowFile(inUse);
  if (whole.promoted_on || whole.compiled_at !== flow.compiled_at) return flow;
  note(`The candidate is already promoted, so this starts again from ${inUse}.`);
  return whole;
}

/** A server's own logs also hold the sessions that trained its flow, and those prove nothing. */
function evidenceAmong(episodes: Episode[], flow: Flow, { sessions }: Flags): Episode[] {
  const fresh = episodes.filter((episode) => !mayHaveTrained(flow, episode));
  if (fresh.length === episodes.length) return episodes;
  if (sessions || fresh.every(wasServed)) {
    warn("some of these sessions trained the flow, so they flatter it. New sessions are better proof.");
    return episodes;
  }
  note(`Leaving out ${plural(episodes.length - fresh.length, "session")} that the flow was learned from.`);
  return fresh;
}
