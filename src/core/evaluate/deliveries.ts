import { callKey, type Episode, type Lookup, lookupsIn } from "../sessions/episode.ts";

export interface MadeLookup extends Lookup {
  /** The agent was given it, and still made the same call itself before its next write. */
  repeated: boolean;
  /** When it did, it got another result. */
  differed: boolean;
}

/** The lookups that the proxy really made in a session, and what became of them. */
export function deliveriesOf({ steps }: Episode, isRead: (tool: string) => boolean): MadeLookup[] {
  const made: MadeLookup[] = [];
  const held = new Map<string, MadeLookup>();
  for (const step of steps) {
    if (step.kind === "gap") held.clear();
    for (const call of step.kind === "calls" ? step.calls : []) {
      const earlier = held.get(callKey(call));
      if (!earlier && !isRead(call.tool)) held.clear();
      if (!earlier) continue;
      earlier.repeated = true;
      earlier.differed ||= call.result?.failed === false && call.result.text !== earlier.result?.text;
    }
    for (const lookup of lookupsIn(step)) {
      const delivery = { ...lookup, repeated: false, differed: false };
      made.push(delivery);
      if (lookup.delivered) held.set(callKey(lookup), delivery);
    }
  }
  return made;
}
