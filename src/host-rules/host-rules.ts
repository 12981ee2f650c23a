import type { Tool } from "../core/sessions/tool.ts";
import type { Host } from "../hosts/host.ts";
import type { Restrictions } from "../runtime/adapter.ts";
import { entryOf } from "../util/collections.ts";
import { causeOf } from "../util/errors.ts";
import { RecentMap } from "../util/recent-map.ts";
import { parse, RuleFiles } from "./files.ts";
import { type Place, type ProxyIdentity, placeOfProxy } from "./place.ts";

const MAX_KINDS_OF_AGENT = 64;

/** Follows what a host's files say of one server's tools. */
export class HostRules {
  readonly #host: Host;
  readonly #place: Place;
  readonly #known = new RecentMap<string | undefined, { files: RuleFiles; restrictions: Restrictions }>(
    MAX_KINDS_OF_AGENT,
  );

  constructor(host: Host, place: Place) {
    this.#host = host;
    this.#place = place;
  }

  /** As the files are now: the same object until one of them changes. Never throws. */
  current(agent?: string): Restrictions {
    const known = this.#known.get(agent);
    if (known && !known.files.hasChanged()) return known.restrictions;
    const files = new RuleFiles();
    const restrictions = this.#read(files, agent);
    this.#known.set(agent, { files, restrictions });
    return restrictions;
  }

  #read({ text, read, list }: RuleFiles, agent: string | undefined): Restrictions {
    const { title, settings } = this.#host;
    const { servers, ...place } = this.#place;
    try {
      const all = servers.flatMap((server) => settings?.({ ...place, server, agent, text, read, list, parse }) ?? []);
      const rules = all.flatMap(({ rules }) => rules);
      return {
        holdsBack(tool: Tool) {
          const rule = rules.find(({ covers }) => covers(tool));
          return rule && `${title} has ${rule.text} in ${rule.origin}`;
        },
        maxSize: (tool) =>
          Math.min(...all.flatMap(({ sizes }) => sizes?.(tool) ?? []).filter((size) => size !== undefined)),
      };
    } catch (error) {
      const problem = `${title}'s rules are not known: ${causeOf(error)}`;
      return { problem, holdsBack: () => problem, maxSize: () => Number.POSITIVE_INFINITY };
    }
  }
}

/** Gives the restrictions of whichever host calls this process. It reads nothing until it is asked. */
export function restrictionsOnProxy(identity: ProxyIdentity): (host: Host, agent?: string) => Restrictions {
  const byHost = new Map<Host, HostRules>();
  return (host, agent) => entryOf(byHost, host, () => new HostRules(host, placeOfProxy(host, identity))).current(agent);
}
