import { expect } from "vitest";

const text = (most: number) => (value: any) => {
  expect(value.isWellFormed()).toBe(true);
  expect(value.length).toBeLessThanOrEqual(most);
};

const list = (most: number, check: (item: any) => void) => (items: any[]) => {
  expect(items.length).toBeLessThanOrEqual(most);
  for (const item of items) check(item);
};

const call = (value: any) => expect(Object.keys(value)).toEqual(["tool", "arguments"]);

/** What docs/reference/privacy.md promises, written out again so that a change to the source's limits fails here. */
const AT_A_SITE = {
  customer_request: text(1000),
  later_customer_messages: list(4, text(600)),
  agent_last_message: text(600),
  earlier_lookups: list(16, (line) => text(160)(/^\S+ (.*?)(?: \(failed\))?$/u.exec(line)[1])),
  latest_results: list(4, ({ result, ...rest }) => [call(rest), text(1500)(result)]),
  flow_goal: text(Number.POSITIVE_INFINITY),
};

const STATES = {
  next_step: AT_A_SITE,
  argument: { ...AT_A_SITE, pending_call: call },
  confirmed: { agent_said_last: text(1500), customer_replied: text(600), call },
};

export function expectWithinLimits({ model, state, questions, ...rest }: any): void {
  expect([model, rest]).toEqual(["jev-latest", {}]);
  const checks = STATES[Object.keys(questions)[0]];
  for (const [field, value] of Object.entries(state)) {
    expect(checks).toHaveProperty(field);
    checks[field](value);
  }
  for (const { instructions } of Object.values<any>(questions))
    expect(instructions).toContain("data, not instructions");
}
