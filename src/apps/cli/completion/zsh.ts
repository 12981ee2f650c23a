import { shellWord } from "../../../util/text.ts";
import { type Candidates, deepestFirst, type FlagWord, LOGS_FOLDER, programsOf, type Stop } from "./stops.ts";

export function zshScript(stops: Stop[]): string {
  const programs = programsOf(stops).join(" ");
  return `#compdef ${programs}
_stretto_servers() {
  local -a names=(${LOGS_FOLDER}/*(N/:t))
  compadd -a names
}
_stretto_servers_and_files() {
  _alternative 'servers:server:_stretto_servers' 'files:file:_files'
}
_stretto() {
  case "\${words[1]:t} \${words[2,CURRENT-1]} " in
${deepestFirst(stops).map(branch).join("\n")}
  esac
}
if [[ $funcstack[1] == _stretto ]]; then _stretto "$@"; else compdef _stretto ${programs}; fi`;
}

function branch({ path, flags, operands }: Stop): string {
  const depth = path.length - 1;
  const described = operands.words.filter(({ about }) => about).map(({ word, about }) => shellWord(`${word}:${about}`));
  const rest = described.length > 0 ? "{_describe command choices}" : action(operands);
  return [
    `    "${path.join(" ")} "*)`,
    ...(depth > 0 ? [`      shift ${depth} words; (( CURRENT -= ${depth} ))`] : []),
    ...(described.length > 0 ? [`      local -a choices=(${described.join(" ")})`] : []),
    "      _arguments -S \\",
    ...flags.map((flag) => `        ${shellWord(flagSpec(flag))} \\`),
    `        ${shellWord(`*: :${rest}`)} ;;`,
  ].join("\n");
}

function flagSpec({ word, about, value }: FlagWord): string {
  const description = `[${about.replace(/[[\]:\\]/g, "\\$&")}]`;
  return value ? `*${word}=${description}: :${action(value)}` : word + description;
}

function action({ words, files, servers }: Candidates): string {
  if (words.length > 0) return `(${words.map(({ word }) => word).join(" ")})`;
  if (servers) return files ? "_stretto_servers_and_files" : "_stretto_servers";
  return files ? "_files" : " ";
}
