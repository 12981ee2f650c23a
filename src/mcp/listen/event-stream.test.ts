import { PassThrough } from "node:stream";
import fc from "fast-check";
import { expect, test } from "vitest";
import { readEvents } from "../http/body.ts";
import { eventOf } from "./event-stream.ts";

test("any JSON, however it is laid out and cut into chunks, is read back from its events", async () => {
  const values = fc.array(fc.jsonValue({ stringUnit: "binary", maxDepth: 2 }), { maxLength: 4 });
  const layouts = fc.constantFrom("", "\n", "\r", "\r\n\t");
  await fc.assert(
    fc.asyncProperty(values, layouts, fc.integer({ min: 1, max: 40 }), async (sent, layout, size) => {
      const events = sent.map((value, n) =>
        eventOf(Buffer.from(JSON.stringify(value, null, layout) + layout), `e${n}`),
      );
      const bytes = Buffer.concat(events);
      const source: any = new PassThrough();
      const received: string[] = [];
      const cursor: any = { heard: 0 };
      const reading = readEvents(source, cursor, (data) => received.push(JSON.stringify(JSON.parse(String(data)))));
      for (let at = 0; at < bytes.length; at += size) source.write(bytes.subarray(at, at + size));
      source.end();
      await reading;
      expect(received).toEqual(sent.map((value) => JSON.stringify(value)));
      expect(cursor.lastEventId).toBe(sent.length > 0 ? `e${sent.length - 1}` : undefined);
    }),
  );
});
