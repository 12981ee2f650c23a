import { existsSync } from "node:fs";
import { Command } from "commander";
import { plural } from "../../base/text.ts";
import type { Episode } from "../../episode/episode.ts";
import type { Flow } from "../../flow/format.ts";
import { dataLayout } from "../../store/home.ts";
import { flowPath, type InputOptions, readInputs, withInputs } from "../inputs.ts";
import { commandLine, nextStep } from "../next.ts";
import { jsonOption, withExamples } from "../options.ts";
import { outPath } from "../out-path.ts";
import { note, report, warn } from "../output.ts";
import { type PolicyFlags, policyOf, withPolicyFlags } from "../policy-options.ts";
import { startProgress } from "../progress.ts";

interface Options extends InputOptions, PolicyFlags {
  flow?: string;
  out?: string;
  keepUnproven?: boolean;
  json?: boolean;
}

export function promoteCommand(): Command {
  const command = withInputs(new Command("promote"))
    .description("keep the lookups that shadowed or recorded sessions prove to be the agent's own")
    .option("--flow <FILE>", "the flow (default: the named server's candidate, else the one that it uses)")
    .option("--out <FLOW>", "where to write the promoted flow (default: the named server's candidate)")
    .option("--keep-unproven", "also keep the lookups that need more sessions");
  return withExamples(
    withPolicyFlags(command).addOption(jsonOption()),
    "stretto promote shop",
    "stretto promote --flow shop.flow.json --sessions shadow-logs/ --out promoted.flow.json",
  ).action(run);
}

async function run(name: string | undefined, options: Options): Promise<void> {
  const out = outPath(name, options);
  const [{ promote }, { saveFlow }, { promotionInWords }] = await Promise.all([
    import("../../replay/promote/promote.ts"),
    import("../save-flow.ts"),
    import("./promote-text.ts"),
  ]);
  const given = await flowToPromote(name, options);
  const { episodes, tools } = await readInputs(name, options);
  if (given.arbiter) note("Lookups are judged on the flow's own chances; the arbiter is kept and not asked.");
  const progress = startProgress();
  let replayed = 0;
  const { flow, ...promotion } = promote(given, await evidenceAmong(episodes, given, options), {
    ...policyOf(options),
    tools,
    keepUnproven: options.keepUnproven,
    onSession: () => progress.update("Replaying sessions", ++replayed),
  });
  progress.end();
  const empty = Object.keys(flow.sites).length === 0;
  // A candidate that has yet to prove itself is not replaced by a flow that does nothing.
  const writes = !empty || options.out !== undefined;
  const replaced = writes ? await saveFlow(out, flow) : undefined;
  report(options, { ...promotion, out: writes ? out : undefined, replaced }, promotionInWords);

  const server = name ?? flow.domain ?? "NAME";
  if (!empty) {
    const serve = commandLine("wrap", server, "--flow", options.out, "--holdout", "0.1");
    nextStep(options, "serve it, with a holdout to measure the saving", serve);
  } else if (promotion.lookups.some(({ verdict }) => verdict === "needs-more-sessions")) {
    const shadow = commandLine("wrap", server, "--flow", options.flow, "--shadow");
    nextStep(options, "gather more sessions in shadow, and promote again", shadow);
  } else {
    nextStep(options, "learn a flow from the newer sessions", commandLine("learn", server));
  }
}

/** A candidate that is already promoted has lost its unproven lookups. The flow that is in shadow still has them. */
async function flowToPromote(name: string | undefined, options: Options): Promise<Flow> {
  const { readFlowFile } = await import("../../store/flow-file.ts");
  const flow = await readFlowFile(flowPath(name, options));
  const inUse = name === undefined || options.flow !== undefined ? undefined : dataLayout().flow(name);
  if (!flow.promoted_on || !inUse || !existsSync(inUse)) return flow;
  const whole = await readFlowFile(inUse);
  if (whole.promoted_on || whole.compiled_at !== flow.compiled_at) return flow;
  note(`The candidate is already promoted, so this starts again from ${inUse}.`);
  return whole;
}

/** A server's own logs also hold the sessions that trained its flow, and those prove nothing. */
async function evidenceAmong(episodes: Episode[], flow: Flow, { sessions }: Options): Promise<Episode[]> {
  const { mayHaveTrained, wasServed } = await import("../../replay/use.ts");
  const fresh = episodes.filter((episode) => !mayHaveTrained(flow, episode));
  if (fresh.length === episodes.length) return episodes;
  if (sessions || fresh.every(wasServed)) {
    warn("some of these sessions trained the flow, so they flatter it. New sessions are better proof.");
    return episodes;
  }
  note(`Leaving out ${plural(episodes.length - fresh.length, "session")} that the flow was learned from.`);
  return fresh;
}
