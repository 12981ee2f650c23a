import { script } from "@bomb.sh/tab";
import { Argument } from "commander";
import { commandWith } from "../../terminal/command.ts";
import { print } from "../../terminal/output.ts";

const PROGRAMS = ["stretto", "stretto-proxy", "stretto-console"];

// Tab's script for bash needs the bash-completion package, and runs any `$(...)` in a candidate.
// This one speaks the same protocol, and works in macOS's bash 3.2.
const BASH_SCRIPT = `_stretto() {
  local current=\${COMP_WORDS[COMP_CWORD]} line
  [[ $current == = ]] && current=
  COMPREPLY=()
  while IFS= read -r line; do
    case $line in
      :0) while IFS= read -r line; do COMPREPLY+=("$line"); done < <(compgen -f -- "$current") ;;
      :4) ;;
      *) COMPREPLY+=("\${line%%$'\\t'*}") ;;
    esac
  done < <(stretto __complete bash "\${1##*/}" complete -- "\${COMP_WORDS[@]:1:COMP_CWORD-1}" "$current" 2>/dev/null)
}
complete -o filenames -F _stretto ${PROGRAMS.join(" ")}`;

export const completion = commandWith()
  .description(
    "It covers all three programs, and your servers' names. Put the example for your shell in its start-up file; " +
      "in zsh, after compinit. For a quicker start, save the script and source that file.",
  )
  .addArgument(new Argument("<SHELL>", "the shell").choices(["bash", "zsh", "fish"]))
  .action((shell) => {
    if (shell === "bash") print(BASH_SCRIPT);
    else for (const program of PROGRAMS) script(shell, program, `stretto __complete ${shell} ${program}`);
  });
