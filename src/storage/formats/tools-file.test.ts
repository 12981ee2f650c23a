import { join } from "node:path";
import { expect, test } from "vitest";
import { folderOf } from "../../../test/support/sessions.ts";
import { readToolsFile } from "./tools-file.ts";

const read = (content: string) => readToolsFile(join(folderOf({ "t.json": content }), "t.json"));
const tools = [{ name: "a", annotations: { readOnlyHint: true } }, { name: "b" }];

test.each([{ tools }, { id: 1, result: { tools } }, [...tools]].map((value) => [value]))("reads %j", async (value) => {
  expect(await read(`\ufeff${JSON.stringify(value)}\r\n`)).toEqual(tools);
});

test("a mark that is not a boolean makes no read", async () => {
  expect(await read('[{"name":"a","annotations":{"readOnlyHint":"true"}}]')).toEqual([
    { name: "a", annotations: { readOnlyHint: false } },
  ]);
});

test.each([
  ["", "it is empty"],
  ["{oops", "it is not JSON"],
  ["{}", 'it has no "tools" list'],
  ['{"tools":[{}]}', "tools[0] has no name"],
])("refuses %j", async (content, why) => {
  await expect(read(content)).rejects.toThrow(`t.json: ${why}`);
});
