import type { Frame } from "../../../mcp/frame.ts";
import { fieldsOf } from "../../../mcp/message.ts";
import type { OpenCall } from "../assist/open-call.ts";
import type { Answer } from "../assist/own-requests.ts";
import type { Options } from "../options.ts";
import { warnOnce } from "../stderr.ts";
import { type Carrier, carrierOf } from "./carrier.ts";
import { hostProfile } from "./host-profile.ts";
import { type Delivery, OutputSchemas, type Tolerance, toleranceOf } from "./output-schemas.ts";

/** Works out, for one session's host, how lookups can reach its model. */
export class Deliverer {
  readonly #options: Options;
  readonly #wanted: Delivery;
  readonly #shared: boolean;
  readonly #carriesLookups: (tool: string) => boolean;
  readonly #schemas: OutputSchemas;

  constructor(options: Options, shared: boolean, carriesLookups: (tool: string) => boolean) {
    this.#options = options;
    this.#wanted = options.flowDelivery ?? "both";
    this.#shared = shared;
    this.#carriesLookups = carriesLookups;
    this.#schemas = new OutputSchemas(this.#wanted);
  }

  /** The page of `tools/list` to send in place of the server's, if any of it must change. */
  adaptList(answer: Answer): Frame | undefined {
    return this.#options.flowShadow ? undefined : this.#schemas.adapt(answer, this.#carriesLookups);
  }

  carrierOf(open: OpenCall, answer: Answer): Carrier | undefined {
    const profile = hostProfile(open.client, fieldsOf(open.request.params._meta));
    const host = { ...profile, maxChars: this.#options.flowMaxChars ?? profile.maxChars };
    const carrier = carrierOf(answer, { wanted: this.#wanted, host, tolerance: this.#toleranceFor(open) });
    if (!carrier && host.structuredFirst && !answer.frame.isBatch && this.#carriesLookups(open.call.tool)) {
      warnOnce(
        `no lookups follow ${open.call.tool}: this host shows only its structuredContent, which cannot safely take them. ` +
          "If the host cached the tool list, have it list again; else try --flow-delivery unstructured.",
      );
    }
    return carrier;
  }

  #toleranceFor({ call, tools }: OpenCall): Tolerance {
    // Shadow decides as if it had widened the list.
    if (this.#options.flowShadow) return "our-key";
    const live = tools.get(call.tool);
    const given = this.#shared ? undefined : this.#schemas.given(call.tool);
    return given ?? (live ? toleranceOf(live.outputSchema) : "nothing");
  }
}
