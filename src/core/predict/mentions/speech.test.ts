import { expect, test } from "vitest";
import { phraseOf, Speech } from "./speech.ts";

test("a long conversation forgets what was said longest ago, and keeps what is said again", () => {
  const speech = new Speech();
  speech.add("the red kettle and the blue lamp");
  for (let message = 0; message < 30; message++) {
    speech.add(`${Array.from({ length: 1000 }, (_, n) => `w${message}x${n}`).join(" ")} red kettle`);
    expect(speech.justSaid(phraseOf("red kettle"))).toBe(true);
  }
  expect(speech.said(phraseOf("blue lamp"))).toBe(false);
});

test.each([
  ["请查一下订单A123的状态", "A123", "A12"],
  ["我想退掉红色水壶", "红色水壶", "蓝色水壶"],
  ["注文W-77をキャンセルしたい", "W-77", "W-7"],
  ["주문 A123을 취소해 주세요", "A123", "A124"],
  ["ยกเลิกคำสั่งซื้อA123หน่อย", "A123", "123"],
  ["Le cafe\u0301 noir", "Café noir", "Café blanc"],
])("in %s the user names %s, and not %s", (text, named, other) => {
  const speech = new Speech();
  speech.add(text);
  expect([named, other].map((value) => speech.said(phraseOf(value)))).toEqual([true, false]);
});
