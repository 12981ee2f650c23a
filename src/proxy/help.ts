import { FLAG_GROUPS, flagName } from "./flags.ts";

const ABOUT_COLUMN = 34;
const ABOUT_WIDTH = 64;
const ABOUT_LINES = new RegExp(String.raw`\S.{0,${ABOUT_WIDTH}}(?=\s|$)`, "g");

function row(usage: string, about: string): string {
  const indent = `\n${" ".repeat(ABOUT_COLUMN)}`;
  const left = `  ${usage}  `;
  return (
    (left.length > ABOUT_COLUMN ? left.trimEnd() + indent : left.padEnd(ABOUT_COLUMN)) +
    about.match(ABOUT_LINES)?.join(indent)
  );
}

export function helpText(): string {
  const groups = Object.entries(FLAG_GROUPS).map(([heading, flags]) => {
    const rows = Object.entries(flags).map(([key, { takes = "", about }]) => row(`${flagName(key)} ${takes}`, about));
    return [`${heading}:`, ...rows].join("\n");
  });
  return `Usage: stretto-proxy [options] -- COMMAND...
       stretto-proxy [options] --upstream URL

Stand between an MCP host and a server: forward every message, record sessions,
and return the reads that the agent is about to make inside its tool results.

${groups.join("\n\n")}

${row("-h, --help", "show this help")}
${row("-V, --version", "show the version")}

Example:
  stretto-proxy --record ~/.stretto/logs/files -- node server.js
  stretto-proxy --flow files.flow.json --record ~/.stretto/logs/files -- node server.js

It exits with the server's status, with 125 if the server cannot start, and with 2 for bad usage.
`;
}
