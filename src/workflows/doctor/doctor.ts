import { takeInventory } from "../../host-config/inventory.ts";
import { isSwitchedOff } from "../../host-config/server-lists.ts";
import type { DataLayout } from "../../storage/files/home.ts";
import { StrettoError } from "../../util/errors.ts";
import type { Selection } from "../setup/selection.ts";
import { type Finding, failure, ok, warning } from "./finding.ts";
import { checkFolder } from "./folders.ts";
import { checkHooks } from "./hooks.ts";
import { checkServer } from "./server.ts";

export interface Diagnosis {
  /** False when any finding is a failure. */
  ok: boolean;
  /** Each subject is the data directory, a server in a config, or a host. */
  sections: { subject: string; findings: Finding[] }[];
}

export async function diagnose(selection: Selection, layout: DataLayout, timeoutMs?: number): Promise<Diagnosis> {
  const { configured, problems } = await takeInventory(selection, layout);
  const { servers: names } = selection;
  const chosen = configured.filter(({ entry }) => (names.length > 0 ? names.includes(entry.name) : entry.launch));
  const unknown = names.find((name) => !chosen.some(({ entry }) => entry.name === name));
  if (unknown !== undefined && problems.length === 0) {
    throw new StrettoError(`found no server named ${unknown}`, "Run `stretto status`, or name its file with --config.");
  }

  const general = [
    checkFolder(layout.home),
    ...problems.map((problem) => failure("config", problem, "Then run this again.")),
  ];
  if (chosen.length === 0) general.push(warning("config", "no server is wrapped", "Run `stretto wrap`."));
  const sections = [{ subject: "stretto", findings: general }];
  const wrapped = chosen.filter(({ entry }) => entry.launch);
  for (const server of chosen) {
    const { host, file, entry } = server;
    const subject = `${entry.name} (${host.title}, ${file.path}${entry.project ? `, for ${entry.project}` : ""})`;
    if (!entry.launch) sections.push({ subject, findings: [warning("config", "not wrapped", "Run `stretto wrap`.")] });
    else if (await isSwitchedOff(server))
      sections.push({ subject, findings: [ok("config", "switched off, so not started")] });
    else sections.push({ subject, findings: await checkServer(server, entry.launch, timeoutMs) });
  }
  for (const host of new Set(wrapped.map((server) => server.host))) {
    sections.push({ subject: host.title, findings: await checkHooks(host, layout) });
  }
  return { ok: sections.every(({ findings }) => findings.every(({ result }) => result !== "failure")), sections };
}
