import { join } from "node:path";
import { LeakSearch } from "../../../privacy/leaks.ts";
import type { Lexicon } from "../../../privacy/lexicon.ts";
import { RecordWalk } from "../../../privacy/walk/records.ts";
import { warn } from "../../output.ts";
import type { Request } from "./run.ts";
import { recordsOf, type Source } from "./sources.ts";

export interface Leak {
  file: string;
  line: number;
  value: string;
}

export interface Verification {
  /** The first place of each hashed value that is still in the copy. */
  leaks: Leak[];
}

export async function verify(sources: Source[], lexicon: Lexicon, request: Request): Promise<Verification> {
  const copies = sources.map(({ name, kind }) => ({ path: join(request.out, name), name, kind }));
  return { leaks: await findLeaks(copies, lexicon) };
}

async function findLeaks(copies: Source[], lexicon: Lexicon): Promise<Leak[]> {
  const search = new LeakSearch(lexicon);
  const leaks = new Map<string, Leak>();
  for (const copy of copies) {
    const walk = new RecordWalk(copy.kind, search);
    search.label(copy.name);
    for await (const { record, line } of recordsOf(copy, { onWarning: warn })) {
      walk.record(record);
      search.everywhere(record);
      for (const value of search.take()) if (!leaks.has(value)) leaks.set(value, { file: copy.path, line, value });
    }
  }
  return [...leaks.values()];
}
