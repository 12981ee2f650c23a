import { loadProgram } from "../../../src/apps/cli/program.ts";
import { CONSOLE_COMMAND } from "../../../src/apps/console/command.ts";
import { PROXY_COMMAND } from "../../../src/apps/proxy/help.ts";
import { type CommandSpec, commandsIn } from "../../../src/apps/terminal/command.ts";
import { parseAndRun } from "../../../src/apps/terminal/run.ts";
import { parseProxyArgs } from "../../../src/integrations/proxy/options.ts";

export const PROGRAMS = [await loadProgram(), PROXY_COMMAND, CONSOLE_COMMAND];

/** Every program and command, named as it is typed. */
export const COMMANDS = PROGRAMS.flatMap((program) => commandsIn(program)).map(({ path, spec }) => {
  return { ...spec, typed: path.join(" ") };
});

const withoutEffect = (spec: CommandSpec): CommandSpec => ({
  ...spec,
  commands: spec.commands?.map(withoutEffect),
  run: spec.commands ? undefined : async () => {},
});

/** The words of the first command of ours in a line of shell, if it has one. */
export function wordsOf(line: string): string[] | undefined {
  const command = /(?:^|\$\(|=\S+ |&& |\| )(stretto(?:-proxy|-console)?(?: .*|$))/.exec(line)?.[1];
  const words = command?.replace(/\)"$/, "").match(/"[^"]*"|'[^']*'|\S+/g);
  const end = words?.findIndex((word) => /^[>|&#]/.test(word)) ?? -1;
  return words?.slice(0, end < 0 ? undefined : end).map((word) => word.replace(/^["']|["']$/g, ""));
}

/** Reads a command line as its program would, and runs nothing. Gives the error's message, if there is one. */
export async function refusalOf([name, ...argv]: string[]): Promise<string | undefined> {
  const words = argv.filter((word) => !["--help", "--version"].includes(word));
  if (words.length === 0 && name !== "stretto-console") return undefined;
  const program = PROGRAMS.find((candidate) => candidate.name === name) as CommandSpec;
  try {
    if (program === PROXY_COMMAND) parseProxyArgs(words);
    else if (words.join(" ") !== "hook") await parseAndRun(withoutEffect(program), words);
  } catch (error) {
    return (error as Error).message;
  }
  return undefined;
}
