import { basename } from "node:path";
import { Command } from "commander";
import { StrettoError } from "../../base/errors.ts";
import { percent, plural } from "../../base/text.ts";
import type { ConfigChoice } from "../../hosts/configs.ts";
import type { ServerStatus, Status } from "../../hosts/status.ts";
import { dataLayout } from "../../store/home.ts";
import { jsonOption, withExamples } from "../options.ts";
import { report, table, warn } from "../output.ts";
import { withSelection } from "./options.ts";

export function statusCommand(): Command {
  const command = withSelection(new Command("status"))
    .description("List each server with its mode, sessions, flow and savings, and what to run next")
    .addOption(jsonOption())
    .action(run);
  return withExamples(command, "stretto status", "stretto status files --json");
}

async function run(names: string[], options: ConfigChoice & { json?: boolean }): Promise<void> {
  const { readStatus } = await import("../../hosts/status.ts");
  const status = await readStatus(names, options, dataLayout());
  status.warnings.forEach(warn);
  const unknown = names.find((name) => !status.servers.some((server) => server.name === name));
  if (unknown !== undefined)
    throw new StrettoError(`found no server named ${unknown}`, "Run `stretto status` to see all.");
  report(options, status, describe);
}

function describe({ servers }: Status): string {
  if (servers.length === 0) {
    return "Found no servers.\nNext: `stretto wrap --config FILE` for a config in an unusual place, or `stretto init` for a new one.";
  }
  const rows = servers.map((server) => [
    server.name,
    [...new Set(server.configs.map(({ host }) => host))].join(", ") || "-",
    server.mode === "off" ? "not wrapped" : server.mode,
    String(server.sessions),
    describeFlow(server),
    describeSavings(server),
  ]);
  const steps = servers.map(({ name, next }) => `${name}: ${next.why}\n  ${next.command}`);
  return [table([["server", "host", "mode", "sessions", "flow", "savings"], ...rows]), "", "Next:", ...steps].join(
    "\n",
  );
}

function describeFlow({ flow, candidate }: ServerStatus): string {
  if (flow) return basename(flow) + (candidate ? " (a newer one waits)" : "");
  return candidate ? "learned, not in use" : "none";
}

function describeSavings({ savings }: ServerStatus): string {
  if (!savings) return "none yet";
  const { verdict, measured, delivered } = savings;
  if (verdict === "no-difference") return "no difference";
  if (measured && (verdict === "saves" || verdict === "costs")) {
    return `${percent(Math.abs(measured.turns.share))} ${verdict === "saves" ? "fewer" : "more"} turns`;
  }
  return `${verdict === "no-holdout" ? "no holdout" : "too early to tell"} (${plural(delivered.lookups, "lookup")} so far)`;
}
