import { type Candidates, deepestFirst, programsOf, type Stop } from "./stops.ts";

const quoted = (text: string) => `'${text.replace(/[\\']/g, "\\$&")}'`;

export function fishScript(stops: Stop[]): string {
  const paths = deepestFirst(stops).map(({ path }) => quoted(path.join(" ")));
  return `function __stretto_at
  set -l words (commandline -opc)
  set words[1] (string replace -r '.*/' '' -- $words[1])
  for path in ${paths.join(" ")}
    if string match -q -- "$path *" "$words "
      test $path = $argv[1]
      return
    end
  end
end
function __stretto_servers
  set -l home ~/.stretto
  test -n "$STRETTO_HOME"; and set home $STRETTO_HOME
  for folder in $home/logs/*/
    basename $folder
  end
end
${[...programsOf(stops).map((program) => `complete -c ${program} -f`), ...stops.flatMap(rules)].join("\n")}`;
}

function rules({ path, flags, operands }: Stop): string[] {
  const here = `complete -c ${path[0]} -n ${quoted(`__stretto_at "${path.join(" ")}"`)}`;
  return [
    ...flags.map(
      ({ word, about, value }) => `${here} -l ${word.slice(2)}${value ? takes(value) : ""} -d ${quoted(about)}`,
    ),
    ...operands.words.map(({ word, about }) => `${here} -a ${word} -d ${quoted(about)}`),
    ...(operands.servers ? [`${here} -a '(__stretto_servers)' -d server`] : []),
    ...(operands.files ? [`${here} -F`] : []),
  ];
}

function takes({ words, files }: Candidates): string {
  if (words.length > 0) return ` -x -a ${quoted(words.map(({ word }) => word).join(" "))}`;
  return files ? " -r -F" : " -x";
}
