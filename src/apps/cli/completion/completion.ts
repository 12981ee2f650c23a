import { Argument } from "commander";
import { CONSOLE_COMMAND } from "../../console/command.ts";
import { PROXY_COMMAND } from "../../proxy/help.ts";
import { commandWith } from "../../terminal/command.ts";
import { print } from "../../terminal/output.ts";
import { bashScript } from "./bash.ts";
import { fishScript } from "./fish.ts";
import { stopsOf } from "./stops.ts";
import { zshScript } from "./zsh.ts";

const SCRIPTS = { bash: bashScript, zsh: zshScript, fish: fishScript };

export const command = commandWith()
  .description(
    "It covers all three programs, and your servers' names. Put the example for your shell in its start-up file; " +
      "in zsh, after compinit. For a quicker start, save the script and source that file.",
  )
  .addArgument(new Argument("<SHELL>", "the shell").choices(["bash", "zsh", "fish"]))
  .action((shell, _, { parent }) => {
    print(SCRIPTS[shell]([parent ?? [], PROXY_COMMAND, CONSOLE_COMMAND].flat().flatMap(stopsOf)));
  });
