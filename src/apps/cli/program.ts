import type { CommandSpec } from "../terminal/command.ts";
import { runProgram } from "../terminal/run.ts";
import { CATALOG } from "./catalog.ts";

/** `stretto`, with the commands that `isWanted` picks in full and the others only listed. */
export async function loadProgram(isWanted: (name: string) => boolean = () => true): Promise<CommandSpec> {
  const commands = CATALOG.map(async ({ load, ...listing }) => {
    return isWanted(listing.name) ? { ...listing, ...(await load(loadProgram)).command } : listing;
  });
  return {
    name: "stretto",
    summary: "learn the reads that an agent predictably makes, and serve them inside its tool results",
    details:
      "Start with `stretto demo`; `stretto status` then names each next step. stretto-proxy stands in front of a " +
      "server, and stretto-console shows it all in a browser.\n\n" +
      "A command exits with 0 if all is well, 1 if a check found something, and 2 on an error.",
    examples: ["stretto learn --help"],
    commands: await Promise.all(commands),
  };
}

export async function main(typed: string[]): Promise<void> {
  const argv = typed[0] === "help" ? [...typed.slice(1), "--help"] : typed;
  const wanted = argv.find((word) => word !== "--");
  await runProgram(await loadProgram((name) => name === wanted), argv);
}
