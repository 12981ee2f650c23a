import { expect, test } from "vitest";
import { APPENDIX_MARKER } from "../../src/core/sessions/appendix.ts";
import { anyFence, fenced } from "../support/fences.ts";
import { servingFlags } from "./library-flow.ts";
import { CASES, connectSdk, expectProtocolWorks, TITLE } from "./sdk-suite.ts";

test.each(CASES)(`serves ${TITLE}`, async (peers) => {
  const connection = await connectSdk(peers, await servingFlags());
  await expectProtocolWorks(connection);
  const { content } = await connection.call("find_shelf", { reader: "ada" });
  const lookups = ["ada-book-1", "ada-book-2"].map(
    (id) => `get_book {"id":"${id}"}:\n${fenced(`{"title":"About ${id}"}`)}`,
  );
  expect(content).toHaveLength(2);
  expect(content[0]).toEqual({ type: "text", text: '{"books":["ada-book-1","ada-book-2"]}' });
  expect(
    anyFence(content[1].text)
      .split(/\n(?=get_book)/)
      .sort(),
  ).toEqual([APPENDIX_MARKER, ...lookups]);
});
