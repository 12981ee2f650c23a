import { type Candidates, deepestFirst, LOGS_FOLDER, programsOf, type Stop } from "./stops.ts";

/** It runs on bash 3.2, which macOS has, and needs no bash-completion package. */
export function bashScript(stops: Stop[]): string {
  return `_stretto() {
  local current=\${COMP_WORDS[COMP_CWORD]} flag= after=0 word words= files= servers= flags=
  for word in "\${COMP_WORDS[@]:1:COMP_CWORD-1}"; do
    case $word in
      --) flag=--; break ;;
      -*) flag=$word after=0 ;;
      =) ;;
      *) after=1 ;;
    esac
  done
  [[ $current == = ]] && current=
  case "\${1##*/} \${COMP_WORDS[*]:1:COMP_CWORD-1} " in
${deepestFirst(stops).map(branch).join("\n")}
  esac
  if [[ $flag == -- ]]; then words= servers= files=1
  elif [[ $current == -* ]]; then words=$flags servers= files=
  fi
  COMPREPLY=($(compgen -W "$words" -- "$current"))
  # Names are compared and never given to compgen -W, which would run what a name holds.
  [[ $servers ]] && for word in ${LOGS_FOLDER}/"$current"*/; do
    [[ -d $word ]] && word=\${word%/} && COMPREPLY+=("\${word##*/}")
  done
  [[ $files ]] && while IFS= read -r word; do COMPREPLY+=("$word"); done < <(compgen -f -- "$current")
  return 0
}
complete -o filenames -F _stretto ${programsOf(stops).join(" ")}`;
}

function branch({ path, flags, operands }: Stop): string {
  const values = flags.flatMap(({ word, value, takesSeveral }) => {
    return value ? `        ${word}:${takesSeveral ? "?" : "0"}) ${settings(value)} ;;` : [];
  });
  return [
    `    "${path.join(" ")} "*)`,
    `      flags="${flags.map(({ word }) => word).join(" ")}"`,
    "      case $flag:$after in",
    ...values,
    `        *) ${settings(operands)} ;;`,
    "      esac ;;",
  ].join("\n");
}

function settings({ words, files, servers }: Candidates): string {
  const list = words.length > 0 && `words="${words.map(({ word }) => word).join(" ")}"`;
  return [list, files && "files=1", servers && "servers=1"].filter(Boolean).join(" ") || ":";
}
