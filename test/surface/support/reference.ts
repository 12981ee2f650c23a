// Writes the part of docs/reference/commands.md that comes from the commands' own declarations.
import { flagName } from "../../../src/util/flag.ts";
import { COMMANDS } from "./tree.ts";

/** A flag that this many commands describe alike is described once. */
const SHARED_FROM = 3;

const code = (text: string) => `\`${text.replaceAll("|", "\\|")}\``;
const row = (term: string, about: string) => `| ${code(term)} | ${prose(about).replaceAll("|", "\\|")} |`;
const table = (head: string, rows: string[]) =>
  rows.length > 0 ? [`| ${head} | Meaning |\n|---|---|\n${rows.join("\n")}`] : [];
const prose = (text: string) => text.replace(/--[a-z][a-z-]*|~\/[\w.]*\w|\b[A-Z]+(?:_[A-Z]+)+\b|\{[^}]+\}/g, "`$&`");

type Command = (typeof COMMANDS)[number];

const flagsOf = ({ flags = {} }: Command) =>
  Object.entries(flags).map(([key, flag]) => ({
    name: flagName(key),
    row: row(flag.usage, flag.about),
  }));

export function reference(): string {
  const commands = COMMANDS.filter((command) => !command.hasCommands);
  const ofStretto = commands.filter(({ typed }) => typed.startsWith("stretto "));
  const rows = ofStretto.flatMap(flagsOf).map((flag) => flag.row);
  const shared = new Set(rows.filter((one) => rows.filter((other) => other === one).length >= SHARED_FROM));
  const headings = new Map(COMMANDS.map(({ typed, heading }) => [typed, heading]));
  const headingOf = ({ typed }: Command) => headings.get(typed.split(" ", 2).join(" ")) ?? "The other two programs";
  const groups = [...new Set(commands.map(headingOf))].flatMap((heading) => [
    `## ${heading}`,
    ...commands
      .filter((command) => headingOf(command) === heading)
      .flatMap((command) => section(command, ofStretto.includes(command) ? shared : new Set())),
  ]);
  return `${["## Shared flags", ...table("Flag", [...shared]), ...groups].join("\n\n")}\n`;
}

function section(command: Command, shared: Set<string>): string[] {
  const { typed, usage, operands = [], examples } = command;
  const flags = flagsOf(command);
  const common = flags.filter((flag) => shared.has(flag.row)).map(({ name }) => code(name));
  const own = flags.filter((flag) => !shared.has(flag.row)).map((flag) => flag.row);
  const given = operands.map(({ name, about, choices }) =>
    row(name, choices ? `${about}: ${choices.join(", ")}` : about),
  );
  return [
    `### ${typed}`,
    `\`${typed} ${usage}\`: ${prose(command.description).replace(/^./, (letter) => letter.toLowerCase())}`,
    `\`\`\`sh\n${examples.join("\n")}\n\`\`\``,
    ...table("Argument", [...given, ...own]),
    ...(common.length > 0 ? [`[Shared flags](#shared-flags): ${common.join(", ")}.`] : []),
  ];
}
