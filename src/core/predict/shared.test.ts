import { expect, test } from "vitest";
import {
  CLUB_TOOLS,
  call,
  club,
  clubCall,
  clubVisit,
  episode,
  flowFrom,
  read,
  serving,
  times,
} from "../../../test/support/episodes.ts";

const flow = flowFrom(
  times(10, (i) => clubVisit(i)),
  CLUB_TOOLS,
);

test("where people may share a conversation, offers left open go only to a call that took its record from them", () => {
  const { ask } = serving(flow, CLUB_TOOLS, club, { shared: true });
  expect(ask("get_member", { member: "m91" }, 0)).toEqual([]);
  expect(ask("get_loan", { loan: "L5a" })).toEqual(['get_book {"book":"B5a"}']);
  expect(ask("get_loan", { loan: "L91a" })).toContain('get_loan {"loan":"L91b"}');
});

test("a named conversation gets its open offers on any call", () => {
  const { ask } = serving(flow, CLUB_TOOLS, club);
  ask("get_member", { member: "m91" }, 0);
  expect(ask("get_loan", { loan: "L5a" })).toContain('get_loan {"loan":"L91a"}');
});

test("another person's result gives no argument", () => {
  const tools = [...CLUB_TOOLS, read("get_fee")];
  const visit = (i: number) =>
    episode(
      i,
      clubCall("get_member", { member: `m${i}` }),
      clubCall("get_loan", { loan: `other${i}` }),
      call("get_fee", { email: `m${i}@example.com`, book: `Bther${i}` }, { fee: i }),
    );
  const fees = flowFrom(times(10, visit), tools);
  const lookups = (shared: boolean) => {
    const { ask } = serving(fees, tools, club, { shared, threshold: 0 });
    ask("get_member", { member: "m91" });
    return ask("get_loan", { loan: "L5a" });
  };
  expect(lookups(false)).toEqual(['get_fee {"book":"B5a","email":"m91@example.com"}']);
  expect(lookups(true)).toEqual([]);
});

test("a record that many people's records lead to ties nobody to one of them", () => {
  const shelf = (i: number) => ({ loans: [`L${i % 3}a`, `L${i % 4}b`] });
  const visit = (i: number) =>
    episode(
      i,
      call("get_member", { member: `m${i}` }, shelf(i)),
      ...shelf(i).loans.map((loan) => call("get_loan", { loan })),
    );
  const { ask } = serving(flowFrom(times(12, visit), CLUB_TOOLS), CLUB_TOOLS, club, { shared: true, threshold: 0 });
  ask("get_member", { member: "m91" }, 0);
  expect(ask("get_loan", { loan: "L91a" })).toEqual([]);
});
