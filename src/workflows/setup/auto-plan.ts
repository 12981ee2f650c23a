// `wrap --auto`: the servers' tools are listed first, so that one question covers all that the loop may ever do.
import { existsSync } from "node:fs";
import pLimit from "p-limit";
import { groupName, qualified } from "../../core/flows/servers.ts";
import { argumentsOf, readVoucher, type Tool } from "../../core/sessions/tool.ts";
import type { ConfiguredServer } from "../../host-config/inventory.ts";
import { launchWords } from "../../host-config/launch.ts";
import { isSwitchedOff } from "../../host-config/server-lists.ts";
import type { DataLayout } from "../../storage/files/home.ts";
import { readFlowFile } from "../../storage/formats/flow-file.ts";
import { groupBy } from "../../util/collections.ts";
import { causeOf, StrettoError } from "../../util/errors.ts";
import { closest } from "../../util/spelling.ts";
import { shellWord } from "../../util/text.ts";
import { policiesOf } from "../auto/policies.ts";
import { readTasks } from "../auto/sessions.ts";
import { type AutoReport, runAuto } from "../auto/step.ts";
import { checkShares } from "../inputs/servers.ts";
import type { Listener } from "../inputs/sessions.ts";
import { type AutoChange, namedOn } from "./auto-policy.ts";
import { isPolicyFlag } from "./entry-policy.ts";
import type { ModeChange } from "./mode.ts";
import { planWrap, type Refusals, type WrapPlan } from "./plan.ts";
import type { Selection } from "./selection.ts";
import { inspectEntry } from "./start.ts";

const SERVERS_AT_ONCE = 4;

export interface AutoSetup extends Listener {
  layout: DataLayout;
  timeoutMs?: number;
  /** False leaves the hosts' transcripts unread, also those that the loop read before. */
  transcripts?: boolean;
  /** Asked before a command in a project's own config is run, since anyone may have written it, wrapped or not. */
  mayStart(servers: ConfiguredServer[]): Promise<boolean>;
}

export interface AutoPlan {
  plan: WrapPlan;
  /** By server. */
  tools: Map<string, Tool[]>;
  /** By server: the folders of transcripts that its loop first learns from. */
  transcripts: Map<string, string[]>;
}

export async function planAuto(selection: Selection, change: ModeChange, asked: AutoChange, setup: AutoSetup) {
  const { layout } = setup;
  const tools = new Map<string, Tool[]>();
  const auto: AutoChange = { ...asked, tools };
  checkShares(asked.shares ?? [], selection.servers);
  const draft = await planWrap(selection, { ...change, auto }, layout);
  auto.groups = await groupsIn(draft, selection.servers.length > 1, asked.shares !== undefined);
  for (const name of await displaced(draft, auto.groups))
    setup.onWarning(
      `${name} stops serving its own flow, since one loop learns anew for all the servers named. To keep that flow, give --auto to ${name} alone.`,
    );
  const entries = groupBy(draft.entries ?? [], ({ entry }) => entry.name);
  const isOthers = ({ host, file }: ConfiguredServer) =>
    file.path !== host.userConfig() && !selection.config && selection.servers.length === 0;
  const foreign = (draft.entries ?? []).filter(isOthers);
  const unstarted = foreign.length === 0 || (await setup.mayStart(foreign)) ? [] : foreign;

  const refusals: Refusals = new Map();
  const limit = pLimit(SERVERS_AT_ONCE);
  const list = async (name: string) => {
    const own = entries.get(name) ?? [];
    const found = await toolsOf(
      name,
      own.filter((server) => !unstarted.includes(server)),
      setup,
    );
    if (typeof found !== "string") return void tools.set(name, found);
    const problem = `its tools are not known, as ${found}`;
    const next = `Run \`stretto wrap ${shellWord(name)}\`, use it once, and then give --auto`;
    if (own.length === 0 || auto.groups?.has(name))
      throw new StrettoError(`cannot give ${name} a loop: ${problem}`, `${next}.`);
    for (const { entry } of own) refusals.set(entry, `${problem}. ${next}`);
  };
  await Promise.all([...new Set(draft.policies.names)].map((name) => limit(list, name)));
  checkNames(asked, tools);

  const transcripts = new Map<string, string[]>();
  for (const [name, own] of setup.transcripts === false ? [] : entries) {
    const folders = [...new Set(own.flatMap(({ host }) => host.transcripts?.() ?? []))].filter(existsSync);
    const loop = auto.groups.get(name) ?? draft.policies.planned.find((it) => it.name === name)?.before?.auto;
    const isNew = !existsSync(layout.loopFile(loop ?? name));
    if (tools.has(name) && folders.length > 0 && (isNew || setup.transcripts)) transcripts.set(name, folders);
  }
  return { plan: (await draft.without?.(refusals)) ?? draft, tools, transcripts } satisfies AutoPlan;
}

/** Servers that are named together get one loop, and so do those that serve one flow. One that has a loop keeps it. */
async function groupsIn({ layout, policies: { planned } }: WrapPlan, areNamed: boolean, sharesValues: boolean) {
  const names = [...new Set(planned.map(({ name }) => name))];
  const areJoined = areNamed && names.length > 1 && (sharesValues || !planned.some(({ before }) => before?.auto));
  const groups = new Map<string, string>();
  for (const { name, before } of planned) {
    const flow = before?.auto || !before?.serve ? undefined : await readFlowFile(before.serve).catch(() => undefined);
    const missing = flow?.servers?.filter((server) => !names.includes(server)) ?? [];
    if (missing.length > 0)
      throw new StrettoError(`${name} serves a flow across servers`, `Name ${missing.join(" and ")} too.`);
    const others = areJoined && before?.auto ? await policiesOf({ name: before.auto, layout }) : [];
    const left = new Set(others.flatMap(({ member }) => (member && !names.includes(member) ? member : [])));
    if (left.size > 0)
      throw new StrettoError(`${name} shares the loop ${before?.auto}`, `Name ${[...left].join(" and ")} too.`);
    const servers = areJoined ? names : flow?.servers;
    if (servers) groups.set(name, groupName(servers));
  }
  return groups;
}

/** The servers whose flow their group's loop cannot take over. */
async function displaced({ policies: { planned } }: WrapPlan, groups: Map<string, string>): Promise<Set<string>> {
  const names = new Set<string>();
  for (const { name, before } of planned) {
    const flow = groups.has(name) && before?.serve && (await readFlowFile(before.serve).catch(() => undefined));
    if (flow && !flow.servers) names.add(name);
  }
  return names;
}

/** As the server lists them now, or else as it last did in a session. A text says why they are not known. */
async function toolsOf(name: string, entries: ConfiguredServer[], setup: AutoSetup): Promise<Tool[] | string> {
  let why = "it was not started";
  for (const server of entries) {
    try {
      if (await isSwitchedOff(server)) why = "it is switched off";
      else return (await inspectEntry(withoutPolicy(server), setup.timeoutMs)).tools;
    } catch (error) {
      why = `it does not start here (${causeOf(error).replace(/\.$/, "")})`;
    }
  }
  const { lists } = await readTasks({ ...setup, name, sessions: [setup.layout.logs(name)] });
  return lists.at(-1)?.tools ?? why;
}

/** Under a policy the proxy adds its key to output schemas, and the loop must know them as the server gives them. */
function withoutPolicy(server: ConfiguredServer): ConfiguredServer {
  const { launch } = server.entry;
  const flags = launch?.flags.filter((flag) => flag.name !== "policy" && !isPolicyFlag(flag)) ?? [];
  return launch ? { ...server, entry: { ...server.entry, words: launchWords({ ...launch, flags }) } } : server;
}

function checkNames({ reads = [], constants = [] }: AutoChange, tools: Map<string, Tool[]>): void {
  const all = [...tools.values()].flat();
  const spellings = {
    "--reads": all.map(({ name }) => name),
    "--constant": all.flatMap((tool) => argumentsOf(tool).names?.map((arg) => `${tool.name}.${arg}`) ?? []),
  };
  for (const [flag, names] of [
    ["--reads", reads],
    ["--constant", constants],
  ] as const) {
    for (const name of names) {
      const found = [...tools].flatMap(([server, own]) => namedOn(server, own, [name]).map((it) => ({ server, it })));
      const [first, second] = found.filter(({ it }) => spellings[flag].includes(it));
      const near = closest(name, spellings[flag]);
      if (!first) {
        const next = near ? `Did you mean ${near}?` : "Check the spelling.";
        throw new StrettoError(`${flag} names ${name}, which no chosen server has`, next);
      }
      if (second)
        throw new StrettoError(
          `${flag} names ${name}, which several servers have`,
          `Write it as ${qualified(first.server, name)}.`,
        );
      const tool = flag === "--reads" ? tools.get(first.server)?.find((tool) => tool.name === first.it) : undefined;
      if (tool && !readVoucher(tool, true))
        throw new StrettoError(
          `--reads cannot make ${name} a read: the server marks it as not read-only`,
          "Leave it out.",
        );
    }
  }
}

/** Once the plan is applied: each loop's first step, so that what was recorded or kept before can serve at once. */
export async function firstSteps({ plan, tools, transcripts }: AutoPlan, setup: AutoSetup): Promise<AutoReport[]> {
  const reports: AutoReport[] = [];
  const planned = plan.policies.planned.filter(({ after }) => after?.auto);
  for (const [name, changes] of groupBy(planned, ({ after }) => after?.auto ?? "")) {
    const servers = [...new Set(changes.map((change) => change.name))];
    const isGroup = !servers.includes(name);
    const listed = servers.flatMap((server) =>
      (tools.get(server) ?? []).map((tool) => (isGroup ? { ...tool, name: qualified(server, tool.name) } : tool)),
    );
    const folders = [...new Set(servers.flatMap((server) => transcripts.get(server) ?? []))];
    const isNew = changes.every(({ before }) => before?.auto !== name);
    const areDecided = folders.length > 0 || setup.transcripts === false;
    const input = { ...setup, name, listed, isNew, transcripts: areDecided ? folders : undefined };
    await runAuto(input).then(
      (report) => reports.push(report),
      (error) => setup.onWarning(`the first step of ${name} failed: ${causeOf(error)}`),
    );
  }
  return reports;
}
