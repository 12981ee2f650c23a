// Tells what the demo does, as it happens.
import { styleText } from "node:util";
import { describeSource, lookupsOf, slotName, slotsOf } from "../../../core/flows/bindings.ts";
import type { Flow } from "../../../core/flows/format.ts";
import { stringifyJson } from "../../../core/json/json.ts";
import { APPENDIX_MARKER } from "../../../core/sessions/appendix.ts";
import type { Call } from "../../../core/sessions/episode.ts";
import { percent, plural, shellWord } from "../../../util/text.ts";
import type { DemoResult, RunSummary } from "../../demo/run.ts";
import { table } from "../../terminal/table.ts";

export const PLAN = { recorded: 10, shadow: 0, compared: 4, onPrompt: true };

const IN_COLOUR = process.stdout.isTTY && process.stdout.hasColors();
const style = (format: Parameters<typeof styleText>[0]) => (text: string) =>
  IN_COLOUR ? styleText(format, text) : text;
const [bold, dim, green] = [style("bold"), style("dim"), style("green")];

/** All of this text is the demo's own, so it may carry colour, which `print` would spell out. */
const say = (...lines: string[]) => void process.stdout.write(`${lines.join("\n")}\n`);
const indented = (line: string) => `    ${line}`;
const callLine = ({ tool, args }: Call) => `→ ${tool} ${stringifyJson(args)}`;

export function begin(): void {
  say(
    "stretto learns the reads that an agent predictably makes, and returns them inside the",
    "results that the agent asked for. This demo runs the real proxy on a small shop server.",
    "The agent is scripted: no model is called, and nothing leaves this machine.",
    "",
    `${bold("1. Record.")} The agent helps ${plural(PLAN.recorded, "customer")} through stretto-proxy.`,
  );
}

export function recorded({ example }: RunSummary): void {
  const lines = example.map((turn) => ("reply" in turn ? `“${turn.reply}”` : callLine(turn)));
  say("   One of those conversations. Each line costs an LLM turn:", "", ...lines.map(indented), "");
}

export function learned(flow: Flow): void {
  const rows = lookupsOf(flow)
    .filter(({ lookup }) => lookup.with_conversation?.made)
    .map(({ site, lookup }) => [
      `after ${site}`,
      `look up ${lookup.tool}`,
      slotsOf(lookup.args)
        .map((slot) => `${slotName(slot)} ← ${describeSource(slot.source, site).replace(`${site} at `, "")}`)
        .join("; "),
    ]);
  say(`${bold("2. Learn.")} The logs become a flow, a file that you can review:`, "", table(rows, indented("")), "");
  say(`${bold("3. Serve.")} ${PLAN.compared} new customers ask, once without the flow and once with it.`);
}

export function end({ without, served, unusedLookups, prompted }: DemoResult, keptIn: string | undefined): void {
  const carrier = served.example.find((turn) => "received" in turn && turn.received.includes(APPENDIX_MARKER));
  if (carrier && "received" in carrier) {
    const [own = "", ...added] = carrier.received.split("\n");
    const lines = [callLine(carrier), `← ${own}`, ...added.map((line) => `  ${green(line)}`)];
    say("   With it, one call brings what the agent would have asked for next:", "", ...lines.map(indented));
  }
  if (prompted.example) {
    const { message, calls } = prompted.example;
    const lines = [`“${message}”`, ...calls.map((call) => `  ${green(`${call.tool} ${stringifyJson(call.args)}`)}`)];
    const how = "Learned with --on-prompt, lookups ride on the customer's message, before any turn:";
    say("", `${bold("4. Start sooner.")} ${how}`, "", ...lines.map(indented));
  }
  const bar = (turns: number, paint = (text: string) => text) =>
    `${paint("█".repeat(turns))}${" ".repeat(without.turns - turns)} ${String(turns).padStart(2)}`;
  say(
    "",
    bold("LLM turns"),
    indented(`before  ${bar(without.turns, dim)}`),
    indented(`after   ${bar(served.turns, green)}`),
    indented(`sooner  ${bar(prompted.turns, green)}`),
    "",
    `${bold(`${percent(1 - served.turns / without.turns, 0)} fewer turns`)}, with ${plural(unusedLookups, "lookup")} unused. A flow only reads, so the agent made each write.`,
    `With lookups on the message too: ${percent(1 - prompted.turns / without.turns, 0)} fewer, with ${prompted.unusedLookups} unused.`,
    "A script is more predictable than a model: expect less from a real agent.",
    "",
    bold("Next"),
    table(nextSteps(keptIn), indented("")),
  );
}

function nextSteps(keptIn: string | undefined): string[][] {
  const steps = [
    ["stretto wrap", "put the proxy in front of your own MCP servers"],
    ["stretto phase0 --sessions PATH", "see what a flow would save on transcripts that you have"],
  ];
  const look = `STRETTO_HOME=${shellWord(keptIn ?? "")} stretto flow-show shop`;
  return keptIn === undefined ? steps : [[look, "read the demo's flow"], ...steps];
}
