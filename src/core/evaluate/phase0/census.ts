import { addTo, entryOf, sumOf } from "../../../util/collections.ts";
import { byText } from "../../../util/text.ts";
import type { Episode } from "../../sessions/episode.ts";
import { gotLookups } from "../use.ts";

/** `unmarked`: neither the server nor the user has said whether the tool only reads. */
export type ToolKind = "read" | "write" | "unmarked";

/** A turn that calls tools has the kind of its least harmless call. `otherServers` comes only with `--server`. */
export type TurnKinds = Record<ToolKind | "reply" | "otherServers", number>;

/** Counts sessions, turns and calls as they stream by, before it is known which tools are reads. */
export class SessionCounts {
  sessions = 0;
  sessionsWithConversation = 0;
  servedSessions = 0;
  calls = 0;
  answeredCalls = 0;
  /** Turns with more than one call. */
  parallelTurns = 0;
  #replies = 0;
  #otherServers = 0;
  readonly #callsByTool = new Map<string, number>();
  readonly #turnsByTools = new Map<string, { tools: string[]; turns: number }>();

  add(episode: Episode): void {
    const { steps } = episode;
    this.sessions++;
    this.sessionsWithConversation += Number(steps.some(({ kind }) => kind === "user"));
    this.servedSessions += Number(gotLookups(episode));
    for (const step of steps) {
      if (step.kind === "user" || step.kind === "gap") continue;
      if (step.otherCalls) this.#otherServers++;
      else if (step.kind === "reply") this.#replies++;
      if (step.kind === "reply") continue;
      this.parallelTurns += Number(step.calls.length > 1);
      for (const { tool, result } of step.calls) {
        this.calls++;
        this.answeredCalls += Number(result !== undefined);
        addTo(this.#callsByTool, tool);
      }
      const tools = [...new Set(step.calls.map(({ tool }) => tool))].sort(byText);
      if (!step.otherCalls) entryOf(this.#turnsByTools, JSON.stringify(tools), () => ({ tools, turns: 0 })).turns++;
    }
  }

  get turns(): number {
    return this.#replies + this.#otherServers + sumOf(this.#turnsByTools.values(), ({ turns }) => turns);
  }

  /** The most called first. */
  tools(): { name: string; calls: number }[] {
    const tools = [...this.#callsByTool].map(([name, calls]) => ({ name, calls }));
    return tools.sort((a, b) => b.calls - a.calls || byText(a.name, b.name));
  }

  turnsByKind(kindOf: (tool: string) => ToolKind): TurnKinds {
    const counts = { reply: this.#replies, read: 0, write: 0, unmarked: 0, otherServers: this.#otherServers };
    for (const { tools, turns } of this.#turnsByTools.values()) {
      const kinds = tools.map(kindOf);
      counts[kinds.includes("write") ? "write" : kinds.includes("unmarked") ? "unmarked" : "read"] += turns;
    }
    return counts;
  }
}
