import type { CommandUnknownOpts } from "commander";
import { asProgram, commandWith, listed } from "../terminal/command.ts";
import { runProgram } from "../terminal/run.ts";
import { CATALOG } from "./catalog.ts";

/** `stretto`, with the commands that `isWanted` picks in full and the others only listed. */
export async function loadProgram(isWanted: (name: string) => boolean = () => true): Promise<CommandUnknownOpts> {
  const program = commandWith().description(
    "Start with `stretto demo`; `stretto status` then names each next step. stretto-proxy stands in front of a " +
      "server, and stretto-console shows it all in a browser.\n\n" +
      "A command exits with 0 if all is well, 1 if a check found something, and 2 on an error.",
  );
  for (const [heading, entries] of Object.entries(CATALOG)) {
    program.commandsGroup(`${heading}:`);
    for (const [name, entry] of Object.entries(entries)) {
      program.addCommand(listed(isWanted(name) ? await entry.load() : commandWith(), { name, ...entry }));
    }
  }
  return asProgram(program, {
    name: "stretto",
    summary: "learn the reads that an agent predictably makes, and serve them inside its tool results",
    examples: ["stretto learn --help"],
  });
}

export async function main(typed: string[]): Promise<void> {
  if (typed[0] === "__complete") {
    const { printCandidates } = await import("./completion/candidates.ts");
    return printCandidates(await loadProgram((name) => typed.includes(name)), typed.slice(1));
  }
  const argv = typed[0] === "help" ? [...typed.slice(1), "--help"] : typed;
  const wanted = argv.find((word) => word !== "--");
  await runProgram(await loadProgram((name) => name === wanted), argv);
}
