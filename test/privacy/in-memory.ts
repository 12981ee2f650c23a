import { createHmac } from "node:crypto";
import { Census, type Rules } from "../../src/core/redact/census.ts";
import { createLeakSearch } from "../../src/core/redact/leaks.ts";
import { createRedactor } from "../../src/core/redact/redactor.ts";
import { RecordWalk } from "../../src/core/redact/walk/records.ts";
import { SALT } from "./logs.ts";

export const h = (identity: string) => `h_${createHmac("sha256", SALT).update(identity).digest("hex").slice(0, 12)}`;
export const thrice = (make: (index: number) => any[]) => [0, 1, 2].map(make);

/** Both passes, with the parts of the first session's copy that tests look at. */
export function redact(logs: any[][], rules: Partial<Rules> = {}) {
  const census = new Census({ keepShared: 3, hashFields: [], ...rules });
  const walk = (records: any[], visitor: any): any[] => {
    const recordWalk = new RecordWalk("session-log", visitor);
    return records.map((record) => recordWalk.record(record));
  };
  for (const records of logs) {
    census.nextSession();
    walk(records, census);
  }
  const lexicon = census.finish();
  const redactor = createRedactor(lexicon, SALT);
  const copies = logs.map((records) => walk(records, redactor));
  const leaksIn = (all: any[][]) => {
    const search = createLeakSearch(lexicon);
    for (const records of all) walk(records, search);
    for (const record of all.flat()) search.everywhere(record);
    return search.take();
  };
  const messages = copies[0].map((record) => record.message);
  const texts = messages.flatMap((message) => message?.result?.content?.[0]?.text ?? []);
  return {
    copies,
    leaksIn,
    messages,
    texts,
    all: JSON.stringify(copies),
    drops: Object.fromEntries(redactor.drops),
    args: messages.flatMap((message) => message?.params?.arguments ?? []),
    spoken: messages.flatMap((message) => (message?.role ? message.content : [])),
    result: () => JSON.parse(texts[0]),
  };
}
