import fc from "fast-check";
import { expect, test } from "vitest";
import { viewsOf } from "./views.ts";

const views = (text: string): any => viewsOf({ text, failed: false });
const sentence = fc.constantFrom("See @.", "See @, then", "(see @)", "Is it @?", "See <@>", 'See "@"', "见 @。好");

test.each<[string, RegExp, (found: any) => string[]]>([
  ["link", /^(https?:\/\/|www\.)[a-z]{1,8}\.org(\/[a-z\d]{1,5}){0,2}(\?q=\d)?$/, (found) => found.links],
  ["path", /^(\/|\.\/|~\/)?[a-z]{2,5}(\/[a-z\d_]{1,5}){1,2}(\.md)?$/, (found) => found.tokens.paths],
  ["email", /^[a-z][a-z.+]{0,5}[a-z]@[a-z]{1,5}\.org$/, (found) => found.tokens.emails],
  ["id", /^([A-Z]{1,3}-?\d{1,20}|h_[\da-f]{12}|\d{1,5})$/, (found) => found.tokens.ids],
])("any %s is found without the punctuation around it, in text and inside a document", (_, shape, pick) => {
  fc.assert(
    fc.property(fc.stringMatching(shape), sentence, (token, frame) => {
      const text = frame.replace("@", token);
      expect(pick(views(text))).toEqual([token]);
      expect(pick(views(JSON.stringify({ note: [text] })))).toEqual([token]);
    }),
  );
});

test.each([
  ["[a](https://a.example/x) and [b](https://b.example)", ["https://a.example/x", "https://b.example"]],
  ["(at https://a.example/A_(b))", ["https://a.example/A_(b)"]],
  ["Twice: www.a.example! www.a.example", ["www.a.example"]],
  ['{"url":"https://a.example"}', undefined],
])("the links of %s", (text, links) => expect(views(text).links).toEqual(links));

test("other tokens go by kind", () => {
  expect(views("Ann's 'big plan' is #W12. User: ann Team: red; see a.ts:12").tokens).toEqual({
    quoted: ["big plan"],
    ids: ["#W12", "W12"],
    labelled: ["ann", "red"],
    paths: ["a.ts"],
  });
});
