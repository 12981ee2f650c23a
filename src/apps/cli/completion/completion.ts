import { CONSOLE_COMMAND } from "../../console/command.ts";
import { PROXY_COMMAND } from "../../proxy/help.ts";
import type { CommandSpec, Definition } from "../../terminal/command.ts";
import { print } from "../../terminal/output.ts";
import { bashScript } from "./bash.ts";
import { fishScript } from "./fish.ts";
import { stopsOf } from "./stops.ts";
import { zshScript } from "./zsh.ts";

const SCRIPTS = { bash: bashScript, zsh: zshScript, fish: fishScript };

export const completionOf = (loadProgram: () => Promise<CommandSpec>): Definition => ({
  details:
    "It covers all three programs, and your servers' names. Put the example for your shell in its start-up file; " +
    "in zsh, after compinit. For a quicker start, save the script and source that file.",
  operands: [{ name: "<SHELL>", about: "the shell", choices: Object.keys(SCRIPTS) }],
  async run(shell: keyof typeof SCRIPTS): Promise<void> {
    const programs = [await loadProgram(), PROXY_COMMAND, CONSOLE_COMMAND];
    print(SCRIPTS[shell](programs.flatMap(stopsOf)));
  },
});
