import { callKey, type Episode, type Lookup } from "../sessions/episode.ts";

export interface MadeLookup extends Lookup {
  /** The agent was given it, and still made the same call itself before its next write. */
  repeated: boolean;
}

/** The lookups that the proxy really made in a session, and what became of them. */
export function deliveriesOf({ steps }: Episode, isRead: (tool: string) => boolean): MadeLookup[] {
  const made: MadeLookup[] = [];
  const held = new Map<string, MadeLookup>();
  for (const step of steps) {
    if (step.kind === "gap") held.clear();
    if (step.kind !== "calls") continue;
    for (const call of step.calls) {
      const earlier = held.get(callKey(call));
      if (earlier) earlier.repeated = true;
      else if (!isRead(call.tool)) held.clear();
    }
    for (const lookup of step.calls.flatMap((call) => call.lookups ?? [])) {
      const delivery = { ...lookup, repeated: false };
      made.push(delivery);
      if (lookup.delivered) held.set(callKey(lookup), delivery);
    }
  }
  return made;
}
