import { homedir } from "node:os";
import { join, resolve } from "node:path";
import { expect, test } from "vitest";
import { parseProxyArgs } from "./options.ts";

const parse = (line: string) => parseProxyArgs(line.split(" "));

test("reads values in both spellings, gathers lists, and expands paths", () => {
  const line =
    "--record ~/logs --flow=f.json --flow-tools a,b --flow-tools=c --flow-exclude *.{a,b} --flow-shadow --flow-per-call 0 -- node --flow -- x";
  expect(parse(line)).toEqual({
    record: join(homedir(), "logs"),
    flow: resolve("f.json"),
    flowTools: ["a", "b", "c"],
    flowExclude: ["*.{a,b}"],
    flowShadow: true,
    flowPerCall: 0,
    command: ["node", "--flow", "--", "x"],
  });
});

test.each([
  ["--record logs", "no server was given"],
  ["node server.js", "Put -- before the server's command"],
  ["--record -- x", "--record needs a value. Write --record DIR."],
  ["--record= -- x", '--record cannot be ""'],
  ["--flow f --flow-shadow=no -- x", "--flow-shadow takes no value"],
  ["--flow f --flow-treshold 1 -- x", "Did you mean --flow-threshold?"],
  ["--zzz -- x", "unknown option --zzz. See stretto-proxy --help."],
  ["--flow f --flow-threshold 30 -- x", "Give a number from 0 to 1."],
  ["--flow f --flow-per-call 1.5 -- x", "Give a whole number"],
  ["--flow f --flow-deadline 2s -- x", "Give a number of milliseconds"],
  ["--flow f --flow-decider best -- x", "Give one of arbiter, reach, habit."],
  ["--flow-shadow -- x", "--flow-shadow does nothing without --flow. Add --flow FILE."],
  ["--confirm-fail closed -- x", "--confirm-fail does nothing without --confirm-judge"],
  ["--upstream http://127.0.0.1:1 -- x", "both --upstream and a command"],
])("refuses %s", (line, message) => {
  expect(() => parse(line)).toThrow(message);
});
