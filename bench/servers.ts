// A flow across servers. `npm run bench -- servers [saving|overhead|smallest] [EPISODES]` runs one part, or fewer episodes.
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { sharedPath } from "../test/support/programs.ts";
import { type Domain, dealDomain } from "./servers/domain.ts";
import { overheadTable } from "./servers/overhead.ts";
import { savingTable } from "./servers/saving.ts";
import { smallestTable } from "./servers/smallest.ts";
import { machine, markdownTable } from "./support/markdown.ts";

const DOMAINS = ["retail", "airline", "travel"];

const [part, episodes = "Infinity"] = process.argv.slice(2);
const folder = mkdtempSync(join(tmpdir(), "stretto-"));
const wants = (name: string) => (part ?? name) === name;
const show = (rows: string[][]) => console.log(`${markdownTable(rows)}\n`);
try {
  const corpus = part === "smallest" ? undefined : sharedPath("corpus");
  const domains: Domain[] = [];
  if (corpus) {
    for (const name of DOMAINS) domains.push(await dealDomain(name, join(corpus, name), Number(episodes)));
    if (wants("saving")) show(await savingTable(domains, folder));
    if (wants("overhead")) show(await overheadTable(domains, folder));
  }
  if (wants("smallest")) show(await smallestTable(folder));
  console.log(machine());
} finally {
  rmSync(folder, { recursive: true, force: true });
}
