import { type Tolerance, toleranceOf, toleranceOnceDeclared } from "../../core/predict/delivery.ts";
import type { HostBudget } from "../../core/sessions/budget.ts";
import type { ToolResult } from "../../core/sessions/episode.ts";
import type { Frame } from "../../mcp/frame.ts";
import { guarded, warnOnce } from "../../mcp/stderr.ts";
import type { PolicySource } from "../../runtime/active-flow.ts";
import type { Carrier, OpenCall } from "../../runtime/adapter.ts";
import type { Role } from "../../runtime/policy.ts";
import type { Answer } from "./answers.ts";
import { carrying, spaceInAnswer } from "./carrier.ts";
import type { Connection } from "./connection.ts";
import { OutputSchemas } from "./output-schemas.ts";

/** Gets lookups to one host's model. These are the only changes that the proxy makes to a server's answers. */
export class Deliverer {
  readonly #connection: Connection;
  readonly #policy: PolicySource;
  readonly #declaresAlways: boolean;
  readonly #schemas = new OutputSchemas();

  /** With `declaresAlways`, every tool gets our key in every mode, since a host keeps the list while the policy changes. */
  constructor(connection: Connection, policy: PolicySource, declaresAlways: boolean) {
    this.#connection = connection;
    this.#policy = policy;
    this.#declaresAlways = declaresAlways;
  }

  /** A page of the tool list is on its way to the host. Returns true if another was sent in its place. */
  listed(answer: Answer): boolean {
    const { serve, delivery = "both" } = this.#policy.current;
    const otherwise = this.#declaresAlways && delivery !== "text" ? "both" : "text";
    const adapted = this.#schemas.adapt(answer, (tool) => (serve?.carriesLookups(tool) ? delivery : otherwise));
    if (adapted) this.#replace(adapted);
    return adapted !== undefined;
  }

  /** `isSent` says that the answer has already gone to the host. */
  carrierOf(open: OpenCall, host: HostBudget, answer: Answer, result: ToolResult, isSent: boolean): Carrier {
    const { frame } = answer;
    const { tool } = open.call;
    const carrier: Carrier = {
      result,
      isOwn: frame.context.own,
      space: (role) => {
        const { max_chars, delivery, [role]: flow } = this.#policy.current;
        const budget = { ...host, size: max_chars ?? host.size };
        const space = spaceInAnswer(answer, result, {
          budget,
          tolerance: this.#tolerance(open, role),
          wanted: delivery,
        });
        if (space || host.shows !== "structure" || frame.isBatch || !flow?.carriesLookups(tool)) return space;
        warnOnce(
          `no lookups follow ${tool}: this host shows only its structuredContent, which cannot safely take them. ` +
            "If the host cached the tool list, have it list again; else try --flow-delivery unstructured.",
        );
        return undefined;
      },
    };
    if (isSent || frame.isBatch) return carrier;
    carrier.send = (lookups, space) => {
      const loaded =
        space && lookups.length > 0 && guarded("adding lookups", () => carrying(frame, lookups, space.delivery));
      if (loaded) this.#replace(loaded);
      else this.#connection.relay.toHost(frame);
    };
    return carrier;
  }

  #replace(frame: Frame): void {
    this.#connection.relay.toHost(frame);
    guarded("recording a message", () => this.#connection.record("proxy", frame));
  }

  #tolerance({ call, server }: OpenCall, role: Role): Tolerance {
    const live = server.tools.get(call.tool);
    if (role === "shadow") return toleranceOnceDeclared(live?.outputSchema);
    const given = this.#connection.shared ? undefined : this.#schemas.given(call.tool);
    return given ?? (live ? toleranceOf(live.outputSchema) : "nothing");
  }
}
