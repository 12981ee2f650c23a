import { spaceIn, type Tolerance, toleranceOf, toleranceOnceDeclared } from "../../core/predict/delivery.ts";
import type { HostBudget } from "../../core/sessions/budget.ts";
import type { ToolResult } from "../../core/sessions/episode.ts";
import { Frame } from "../../mcp/frame.ts";
import { fieldsOf, textOf } from "../../mcp/message.ts";
import { childrenOf, type Edit, spanAt, splice } from "../../mcp/spans.ts";
import { guarded, warnOnce } from "../../mcp/stderr.ts";
import { MAX_TOOLS } from "../../mcp/tool-pages.ts";
import type { PolicySource } from "../../runtime/active-flow.ts";
import type { Carrier, OpenCall } from "../../runtime/adapter.ts";
import type { Role } from "../../runtime/policy.ts";
import { RecentMap } from "../../util/recent-map.ts";
import type { Answer } from "./answers.ts";
import type { Connection } from "./connection.ts";
import { resultEdits, schemaEdits } from "./splicing.ts";

/** Gets lookups to one host's model. */
export class Deliverer {
  readonly #connection: Connection;
  readonly #policy: PolicySource;
  readonly #declaresAlways: boolean;
  /** What each tool's schema allows, as the host got it. For any other tool it may hold a cached, strict schema. */
  readonly #listed = new RecentMap<string, Tolerance>(MAX_TOOLS);

  /** With `declaresAlways`, every tool gets our key in every mode, since a host keeps the list while the policy changes. */
  constructor(connection: Connection, policy: PolicySource, declaresAlways: boolean) {
    this.#connection = connection;
    this.#policy = policy;
    this.#declaresAlways = declaresAlways;
  }

  /** A page of the tool list is on its way to the host. Returns true if another was sent in its place. */
  listed({ frame, response }: Answer): boolean {
    const tools = response.result?.tools;
    if (!Array.isArray(tools)) return false;
    const { serve, delivery = "both" } = this.#policy.current;
    const otherwise = this.#declaresAlways && delivery !== "text" ? "both" : "text";
    const list = frame.isBatch ? undefined : spanAt(frame.bytes, ["result", "tools"]);
    const spans = list ? childrenOf(frame.bytes, list, tools.length) : [];
    const edits = tools.map(fieldsOf).flatMap(({ name, outputSchema }, i) => {
      const [span, tool] = [spans[i], textOf(name) ?? ""];
      const wanted = serve?.carriesLookups(tool) ? delivery : otherwise;
      const [edits, tolerance] = span ? schemaEdits(frame.bytes, span, outputSchema, wanted) : [[]];
      this.#listed.set(tool, tolerance ?? toleranceOf(outputSchema));
      return edits;
    });
    return this.#sendEdited(frame, edits);
  }

  /** `isSent` says that the answer has already gone to the host. */
  carrierOf(open: OpenCall, host: HostBudget, answer: Answer, result: ToolResult, isSent: boolean): Carrier {
    const { frame, response } = answer;
    const { content = [] } = response.result ?? {};
    const { tool } = open.call;
    const carrier: Carrier = {
      result,
      isOwn: frame.context.own,
      space: (role, maxSize) => {
        const { max_chars, delivery, [role]: flow } = this.#policy.current;
        if (frame.isBatch || !Array.isArray(content)) return undefined;
        // Without text, the structure is the agent's only copy of its own result.
        const needsStructure = !result.attached && !content.some((block) => fieldsOf(block).type === "text");
        const wanted = delivery === "unstructured" && needsStructure ? "both" : delivery;
        const space = spaceIn(
          result,
          { ...host, size: Math.min(max_chars ?? host.size, maxSize) },
          this.#tolerance(open, role),
          wanted,
        );
        if (space || host.shows !== "structure" || !flow?.carriesLookups(tool)) return space;
        warnOnce(
          `no lookups follow ${tool}: this host shows only its structuredContent, which cannot safely take them. ` +
            "If the host cached the tool list, have it list again; else try --flow-delivery unstructured.",
        );
        return undefined;
      },
    };
    if (isSent || frame.isBatch) return carrier;
    carrier.send = (lookups, space) => {
      const edits = () => (space && lookups.length > 0 ? resultEdits(frame.bytes, lookups, space.delivery) : []);
      if (!this.#sendEdited(frame, guarded("adding lookups", edits) ?? [])) this.#connection.relay.toHost(frame);
    };
    return carrier;
  }

  /** Sends nothing, and returns false, if there are no edits. */
  #sendEdited({ bytes, context }: Frame, edits: Edit[]): boolean {
    if (edits.length > 0) this.#connection.sendOwn("toHost", new Frame(splice(bytes, edits), context));
    return edits.length > 0;
  }

  #tolerance({ call, server }: OpenCall, role: Role): Tolerance {
    const live = server.tools.get(call.tool);
    if (role === "shadow") return toleranceOnceDeclared(live?.outputSchema);
    const given = this.#connection.shared ? undefined : this.#listed.get(call.tool);
    return given ?? (live ? toleranceOf(live.outputSchema) : "nothing");
  }
}
