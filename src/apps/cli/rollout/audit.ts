import { type Audit, audit } from "../../../core/evaluate/audit/audit.ts";
import type { Episode } from "../../../core/sessions/episode.ts";
import { readFlowFile } from "../../../storage/formats/flow-file.ts";
import { readToolsFile } from "../../../storage/formats/tools-file.ts";
import { wholeNumber } from "../../../util/flag.ts";
import { commandWith } from "../../terminal/command.ts";
import { EXIT_FINDING } from "../../terminal/exit.ts";
import { report, showProgress } from "../../terminal/output.ts";
import { JSON_FLAG } from "../shared/flags.ts";
import { flowFlag, flowPath } from "../shared/flows.ts";
import { INPUT_FLAGS, SERVER_OPERAND, scanInputs } from "../shared/inputs.ts";
import { commandLine, nextStep, SOME_SERVER } from "../shared/next.ts";
import { POLICY_FLAGS, policyOf } from "../shared/policy-flags.ts";
import { auditInWords } from "./audit-text.ts";

/** A long history in which all went well would hide a recent change. */
const RECENT_SESSIONS = 200;

export const command = commandWith(INPUT_FLAGS, JSON_FLAG, POLICY_FLAGS)
  .description("It exits with 1 on drift.")
  .addArgument(SERVER_OPERAND)
  .addOption(flowFlag("flow"))
  .option("--last <N>", `only the newest sessions (default: ${RECENT_SESSIONS}; with --sessions, all)`, wholeNumber(1));

command.action(async (name, flags) => {
  const flow = await readFlowFile(flowPath(name, flags, "flow"));
  const last = flags.last ?? (flags.sessions ? Number.POSITIVE_INFINITY : RECENT_SESSIONS);
  let episodes: Episode[] = [];
  const tools = await scanInputs(name, flags, ({ episode }) => {
    if (episodes.push(episode) > 2 * last) episodes = newest(episodes, last);
  });
  let replayed = 0;
  const result = audit(flow, newest(episodes, last), {
    ...policyOf(flags),
    tools,
    currentTools: flags.tools === undefined ? undefined : await readToolsFile(flags.tools),
    onSession: () => showProgress("Replaying sessions", ++replayed),
  });
  report(flags, result, auditInWords);
  if (result.drift) process.exitCode = EXIT_FINDING;
  nextStep(flags, ...stepAfter(result, name ?? flow.domain ?? SOME_SERVER));
});

function newest(episodes: Episode[], count: number): Episode[] {
  return episodes.toSorted((a, b) => (a.startedUnixMs ?? 0) - (b.startedUnixMs ?? 0)).slice(-count);
}

function stepAfter({ findings }: Audit, server: string): [string, string] {
  if (findings.length === 0) return ["see where the server stands", commandLine("status", server)];
  return findings.every(({ kind }) => kind === "repeated" || kind === "failing")
    ? ["check the host and the server", commandLine("doctor", server)]
    : ["learn again, best from the sessions since the change", commandLine("learn", server)];
}
