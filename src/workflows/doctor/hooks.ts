import { areHooksTrusted, hookState } from "../../host-config/hooks.ts";
import type { Host } from "../../hosts/host.ts";
import type { DataLayout } from "../../storage/files/home.ts";
import { causeOf } from "../../util/errors.ts";
import { type Finding, failure, ok, warning } from "./finding.ts";
import { checkFolder } from "./folders.ts";

export async function checkHooks(host: Host, layout: DataLayout): Promise<Finding[]> {
  const { hooks } = host;
  if (!hooks) return [ok("hooks", `none for ${host.title}, so flows do without the conversation`)];
  const install = `Run \`stretto hook install --host ${host.id}\`.`;
  try {
    const state = await hookState(host, layout);
    if (state === "absent") return [warning("hooks", "not installed, so flows do without the conversation", install)];
    if (state === "stale") return [failure("hooks", "Node, stretto or its data has moved", install)];
    if (state === "partial") {
      const detail = "some are missing, so lookups may not follow a compaction or the host's own writes";
      return [warning("hooks", detail, install), checkFolder(layout.context)];
    }
    const found = (await areHooksTrusted(host, layout))
      ? ok("hooks", `installed in ${hooks.file()}`)
      : warning("hooks", `installed, but ${host.title} has not been told to trust them`, hooks.activate);
    return [found, checkFolder(layout.context)];
  } catch (error) {
    return [failure("hooks", causeOf(error), install)];
  }
}
