import fc from "fast-check";
import { expect, test } from "vitest";
import { z } from "zod";
import { CLUB_TOOLS, club, clubVisit, flowFrom, serving, times } from "../../../test/support/episodes.ts";
import { runs } from "../../../test/support/fuzz.ts";
import { StrettoError } from "../../util/errors.ts";
import { flowSchema } from "./format.ts";
import { parseFlow } from "./parse.ts";

const flow = flowFrom(
  times(10, (i) => clubVisit(i)),
  CLUB_TOOLS,
);
const text = JSON.stringify(flow, null, 2);

test("a flow reads back as it was learned", () => {
  expect(parseFlow(text, "f.json")).toEqual(flow);
});

test("a flow may carry the comments and trailing comma that an edit by hand leaves", () => {
  expect(parseFlow(`// reviewed\n${text.replace(/\n}$/, ",\n}")}`, "f.json")).toEqual(flow);
});

test.each([
  ["", /f\.json: the file is empty.*stretto learn/],
  [text.slice(0, 200), /not JSON.*line \d+/],
  ['{"stretto_flow":1}', /another program's flow.*Learn it again from the session logs/],
  ["[]", /not a flow/],
  [text.replace('"version": 2', '"version": 3'), /"version" is 3, which is newer.*Upgrade/],
  [text.replace('"args"', '"agrs"'), /sites\.get_loan\[0\]\.agrs: there is no such field/],
  [
    text.replace('"path": "$.book"', '"pth": "$.book"'),
    /sites\.get_loan\[0\]\.args\.book\.pth: there is no such field/,
  ],
  [text.replace('"$.loans[*]"', '"$.loans[*"'), /sites\.get_member\[0\]\.args\.loan\.path: not a path/],
  [text.replace('"tool": "get_loan"', '"tool": "renew"'), /sites\.get_member\[0\]\.tool: "renew" is not among/],
  [text.replace('"turn": 6000', '"turn": "6000"'), /costs\.turn: expected number/],
])("a damaged flow is refused with the field and the next step (%#)", (damaged, message) => {
  expect(() => parseFlow(damaged, "f.json")).toThrow(message);
});

test("a misspelt argument is refused, and one that the tool merely does not declare is not", () => {
  const withArgument = (name: string, omitted: string[] = []) => {
    const edited = JSON.parse(text.replace('"loan": {', `"${name}": {`));
    Object.assign(edited.tools.get_loan, { arguments: ["loan"], required: ["loan"], omitted });
    return () => parseFlow(JSON.stringify(edited), "f.json");
  };
  expect(withArgument("laon")).toThrow(/sites\.get_member\[0\]\.args\.laon: get_loan has no such .* "loan"/);
  expect(withArgument("laon", ["loan"])).not.toThrow();
  expect(withArgument("reference")).not.toThrow();
});

test("a flow with any one value replaced is refused clearly, or runs and calls only reads", () => {
  const places = [...text.matchAll(/"(?:[^"\\]|\\.)*"|-?[\d.]+/g)];
  const replacement = fc.oneof(
    fc.json({ maxDepth: 1 }),
    fc.constantFrom('"renew"', '"__proto__"', '"constructor"', '"$"'),
  );
  fc.assert(
    fc.property(fc.constantFrom(...places), replacement, (place, value) => {
      let edited;
      try {
        edited = parseFlow(text.slice(0, place.index) + value + text.slice(place.index + place[0].length), "f.json");
      } catch (error) {
        return void expect(error).toBeInstanceOf(StrettoError);
      }
      const server = (tool, args) => (tool === "get_member" ? club(tool, { member: "m77" }) : { args });
      const made = serving(edited, CLUB_TOOLS, server).ask("get_member", { member: "m77" });
      expect(made.filter((lookup) => !lookup.startsWith("get_"))).toEqual([]);
    }),
    runs(600),
  );
});

test("the published JSON Schema is the format's", async () => {
  const published = new URL("../../../schemas/flow.schema.json", import.meta.url);
  await expect(`${JSON.stringify(z.toJSONSchema(flowSchema), null, 2)}\n`).toMatchFileSnapshot(published.pathname);
});
