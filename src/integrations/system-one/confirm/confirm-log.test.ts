import { join } from "node:path";
import { expect, test } from "vitest";
import { folderOf } from "../../../../test/support/sessions.ts";
import { ExactNumber } from "../../../core/json/json.ts";
import { type Confirmation, confirmLine, readConfirmLog } from "./confirm-log.ts";

const WRITE: Confirmation = {
  ...{ session: "s", conversation: undefined, at_unix_ms: 1, id: "1", mode: "log", tool: "put" },
  arguments: { n: new ExactNumber("9007199254740993") },
  ...{ word_list: null, flagged: [], probability: 0, threshold: 0.5, outcome: "forwarded", ms: 2 },
};

test("lines read back as written; a damaged one is named, and a torn last one is not", async () => {
  const line = confirmLine(WRITE);
  const path = join(folderOf({ log: `\ufeff${line}\r\n{}\r\n\r\n${line}\r\n${line.slice(0, 50)}` }), "log");
  const [read, warnings] = [[], []];
  for await (const write of readConfirmLog(path, (warning) => warnings.push(warning))) read.push(write);
  expect(read).toEqual([WRITE, WRITE]);
  expect(warnings).toEqual([expect.stringContaining("line 2")]);
});
