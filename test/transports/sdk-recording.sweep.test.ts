import { expect, test } from "vitest";
import { importSessions } from "../../src/storage/importers/sessions.ts";
import { scratch } from "../support/programs.ts";
import { sessionLogs } from "./harness.ts";
import { CASES, connectSdk, expectProtocolWorks, TITLE } from "./sdk-suite.ts";

test.each(CASES)(`records ${TITLE}`, async (peers) => {
  const logs = scratch();
  const connection = await connectSdk(peers, ["--record", logs]);
  await expectProtocolWorks(connection);
  await connection.call("find_shelf", { reader: "ada" });
  await connection.close();

  const [log, ...others] = sessionLogs(logs);
  expect(others).toEqual([]);
  expect(log).toContain(`protocolVersion":"${peers.revision}"`);
  const episodes = [];
  for await (const { episode } of importSessions([logs], { onWarning: expect.fail })) episodes.push(episode);
  expect(episodes).toHaveLength(1);
  expect(JSON.stringify(episodes[0])).toContain("ada-book-2");
});
