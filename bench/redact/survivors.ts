// Which of retail's personal values are left in a copy. It shares no code with the redactor, on purpose.
import { readFileSync } from "node:fs";
import { gunzipSync } from "node:zlib";

export const NAMED_FIELDS = "user_id,email,name,address,payment_method_id,orders,order_id";

const KINDS: Record<string, RegExp> = {
  "User ids": /"user_id": ?"([^"]+)"/g,
  "Email addresses": /([\w.+-]+@[\w-]+(?:\.[a-z]+)+)/g,
  "First and last names": /"(?:first|last)_name": ?"([^"]+)"/g,
  "Street address lines": /"address[12]": ?"([^"]+)"/g,
  "Cities, states, zip codes": /"(?:city|state|zip)": ?"([^"]+)"/g,
  "Payment methods": /\b((?:credit_card|gift_card|paypal)_\d+)/g,
  "Order ids": /"#(W\d+)"(?<=(?:"order_id": ?|"orders": ?\[[^\]]{0,400})"#W\d+")/g,
};

/** A gzipped file's text, with what JSON escaped spelled out. */
function plainText(path: string): string {
  return gunzipSync(readFileSync(path))
    .toString()
    .replace(/\\+"/g, '"')
    .replace(/\\+[nrt]/g, " ");
}

export function survivors(original: string, copy: string): { kind: string; values: number; left: string[] }[] {
  const [before, after] = [
    plainText(original),
    plainText(copy)
      .toLowerCase()
      .replace(/h_[\da-f]{12}/g, ""),
  ];
  return Object.entries(KINDS).map(([kind, pattern]) => {
    const values = new Set(Array.from(before.matchAll(pattern), ([, value = ""]) => value.toLowerCase()));
    // A name counts inside an id or an email address too, but not inside another word or a random call id.
    const isLeft = (value: string) =>
      new RegExp(
        `(?<![a-z\\d]|call_\\w*)${value.replace(/\W/g, "\\$&")}(?![a-z]${/\d$/.test(value) ? "|\\d" : ""})`,
      ).test(after);
    return { kind, values: values.size, left: [...values].filter((value) => after.includes(value) && isLeft(value)) };
  });
}
