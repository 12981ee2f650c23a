import { expect, test } from "vitest";
import { call, episode, flowFrom, read, times } from "../../test/support/episodes.ts";
import { approvalsOf } from "../core/flows/bindings.ts";
import { NO_SPACE } from "../core/predict/delivery.ts";
import { ActiveFlow } from "./active-flow.ts";
import { Conversations } from "./conversations.ts";
import { Tracker } from "./tracker.ts";

test("a speculator that starts late takes no value from before a reset", () => {
  const asking = (id: number) => `When is loan ${id} due?`;
  const visits = times(12, (i) => episode(i, asking(7000 + i), call("loan", { id: 7000 + i })));
  const flow = flowFrom(visits, [read("loan")], { onPrompt: true });
  const lines: any[] = [{ role: "user", content: asking(9001) }, { event: "reset" }];
  const conversation = new Conversations({ sink: { emit() {} } }).of({ names: [["id", "one"]] }, () => lines.splice(0));
  conversation.hearPrompt(asking(9002));

  const tracker = new Tracker(
    conversation,
    { known: true, get: read },
    () => false,
    () => {},
  );
  tracker.follow({ serve: new ActiveFlow(flow, approvalsOf(flow)) });
  const offers = tracker.prompted("serve", asking(9002), NO_SPACE)?.offers();
  expect(offers?.map(({ args }) => args)).toEqual([{ id: 9002 }]);
});
