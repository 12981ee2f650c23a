import fc from "fast-check";
import { expect, test } from "vitest";
import { branchLookup, edited, flowOf, visits } from "../../../test/rollout/library.ts";
import { diffFlows } from "./diff.ts";
import { diffInMarkdown, flowInMarkdown } from "./markdown.ts";
import { flowInMermaid } from "./mermaid.ts";
import { showFlow } from "./show.ts";
import { flowInWords } from "./show-text.ts";

const learned = flowOf(visits(0, 20));
const risky = edited(learned, ({ sites, tools, map }) => {
  tools.get_branch.read_by = "user";
  map.ids["get_member $.tier"] = ["gold", "lapsed"];
  sites.get_loan = [
    { ...branchLookup(learned, 0.8), args: { branch_id: { constant: "B-1" } } },
    { ...branchLookup(learned, 0.1), args: { branch_id: { path: "links[*]" } } },
  ];
});

test("it leads with the tools and who vouched for each, then flags constants and links", () => {
  expect(flowInWords(showFlow(risky)).split("\n\n").slice(0, 2)).toEqual([
    `This flow may call these tools, and no others:
  get_branch  read-only on the user's word (--reads), not the server's
  get_loan    the server marks it read-only
  get_member  the server marks it read-only`,
    `Look twice:
  After get_loan, get_branch is always given the constant "B-1" as branch_id.
  After get_loan, get_branch follows links found in free text, which a stranger may have written.`,
  ]);
});

test("each lookup has its sources, its chance and its sessions", () => {
  const text = flowInWords(showFlow(risky));
  expect(text).toMatch(
    /After get_member\n {2}look up get_loan \(chance \d+%\)\n {4}loan_id ← get_member at \$\.loans\[\*\]\n {4}seen in 20 sessions/,
  );
  expect(text).toContain("look up get_branch (not made: its chance of 10% is below the threshold of 30%)");
});

test("only the weightiest evidence is shown, for and against", () => {
  const weights = { "base-rate": 5, a: 0.1, b: 1, c: 3, d: 2, e: -4, f: -0.2 };
  const flow = edited(learned, ({ sites }) => Object.assign(sites.get_member[0].with_conversation, { weights }));
  const { evidence } = showFlow(flow).sites.find(({ site }) => site === "get_member").lookups[0];
  expect(evidence.map(({ name }) => name)).toEqual(["c", "d", "e"]);
});

test("the values of map.ids are counted, and never printed", () => {
  const summary = showFlow(risky);
  const outputs = [flowInWords, flowInMarkdown, flowInMermaid, JSON.stringify].map((render) => render(summary));
  expect(outputs.join()).not.toMatch(/gold|lapsed/);
  expect(outputs[0]).toContain("map.ids holds 2 values");
});

test("a flow without lookups says so in every format", () => {
  const summary = showFlow({ ...learned, sites: {} });
  for (const render of [flowInWords, flowInMarkdown]) expect(render(summary)).toContain("looks nothing up");
  expect(flowInMermaid(summary)).toBe('flowchart LR\n  none["no lookups"]');
});

test("a server's names stay text in Markdown and Mermaid", () => {
  const marks = fc.constantFrom("`", "```", "\n", '"', "]", "|", "<b>", "[x](y)", "-->", "%%", " ", "a", "*", "#");
  const withSite = (site: string) => ({ ...learned, domain: site, sites: { [site]: [branchLookup(learned, 0.9)] } });
  const plain = withSite("site");
  fc.assert(
    fc.property(fc.array(marks, { minLength: 1 }), (parts) => {
      const flow = withSite(`x${parts.join("")}`);
      expect(flowInMermaid(showFlow(flow)).split("\n")[1]).toMatch(/^ {2}t0\["[^"`<>|[\]%]*"\]$/);
      expect(flowInMarkdown(showFlow(flow)).split("\n")).toHaveLength(
        flowInMarkdown(showFlow(plain)).split("\n").length,
      );
      const [item] = diffInMarkdown(diffFlows(plain, flow)).match(/^- after x.*$/m);
      expect(item.replace(/\\./g, "")).not.toMatch(/[`<>[\]*|]/);
    }),
  );
});
