import { Command } from "commander";
import type { Episode } from "../../episode/episode.ts";
import type { Audit } from "../../replay/audit/audit.ts";
import { flowPath, type InputOptions, scanInputs, withInputs } from "../inputs.ts";
import { commandLine, nextStep } from "../next.ts";
import { jsonOption, wholeNumber, withExamples } from "../options.ts";
import { report } from "../output.ts";
import { type PolicyFlags, policyOf, withPolicyFlags } from "../policy-options.ts";
import { startProgress } from "../progress.ts";

/** A long history in which all went well would hide a recent change. */
const RECENT_SESSIONS = 200;

interface Options extends InputOptions, PolicyFlags {
  flow?: string;
  last?: number;
  json?: boolean;
}

export function auditCommand(): Command {
  const command = withInputs(new Command("audit"))
    .description("check that a flow still fits the server, the agent and the host; exits 1 on drift")
    .option("--flow <FILE>", "the flow (default: the one that the named server uses, else its candidate)")
    .option(
      "--last <N>",
      `only the newest sessions (default: ${RECENT_SESSIONS}; with --sessions, all)`,
      wholeNumber(1),
    );
  return withExamples(
    withPolicyFlags(command).addOption(jsonOption()),
    "stretto audit shop",
    "stretto audit --flow shop.flow.json --sessions this-week/",
  ).action(run);
}

async function run(name: string | undefined, options: Options): Promise<void> {
  const [{ readFlowFile }, { readToolsFile }, { audit }, { auditInWords }] = await Promise.all([
    import("../../store/flow-file.ts"),
    import("../../store/tools-file.ts"),
    import("../../replay/audit/audit.ts"),
    import("./audit-text.ts"),
  ]);
  const flow = await readFlowFile(flowPath(name, options, ["flow", "candidate"]));
  const last = options.last ?? (options.sessions ? Number.POSITIVE_INFINITY : RECENT_SESSIONS);
  let episodes: Episode[] = [];
  const tools = await scanInputs(name, options, ({ episode }) => {
    if (episodes.push(episode) > 2 * last) episodes = newest(episodes, last);
  });
  const progress = startProgress();
  let replayed = 0;
  const result = audit(flow, newest(episodes, last), {
    ...policyOf(options),
    tools,
    currentTools: options.tools === undefined ? undefined : await readToolsFile(options.tools),
    onSession: () => progress.update("Replaying sessions", ++replayed),
  });
  progress.end();
  report(options, result, auditInWords);
  if (result.drift) process.exitCode = 1;
  nextStep(options, ...stepAfter(result, name ?? flow.domain ?? "NAME"));
}

function newest(episodes: Episode[], count: number): Episode[] {
  return episodes.toSorted((a, b) => (a.startedUnixMs ?? 0) - (b.startedUnixMs ?? 0)).slice(-count);
}

function stepAfter({ findings }: Audit, server: string): [string, string] {
  if (findings.length === 0) return ["see where the server stands", commandLine("status", server)];
  return findings.every(({ kind }) => kind === "repeated" || kind === "failing")
    ? ["check the host and the server", commandLine("doctor", server)]
    : ["learn again, best from the sessions since the change", commandLine("learn", server)];
}
