import { expect, test } from "vitest";
import { catchUp, postpone } from "./postpone.ts";

test("postponed work is done once and in order, even if some of it catches up", () => {
  const done: number[] = [];
  postpone(() => {
    catchUp();
    done.push(1);
  });
  postpone(() => done.push(2));
  expect(done).toEqual([]);
  catchUp();
  catchUp();
  expect(done).toEqual([1, 2]);
});

test("it is done though nothing catches up, and so is what it postpones", async () => {
  await expect(new Promise((resolve) => postpone(() => postpone(() => resolve("done"))))).resolves.toBe("done");
});
