// A flow across servers. `npm run bench -- servers [saving|overhead] [EPISODES]` runs one part, or fewer episodes.
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { sharedPath } from "../test/support/programs.ts";
import { type Domain, dealDomain } from "./servers/domain.ts";
import { overheadTable } from "./servers/overhead.ts";
import { savingTable } from "./servers/saving.ts";
import { machine, markdownTable } from "./support/markdown.ts";

const DOMAINS = ["retail", "airline", "travel"];

const [part, episodes = "Infinity"] = process.argv.slice(2);
const folder = mkdtempSync(join(tmpdir(), "stretto-"));
try {
  const corpus = sharedPath("corpus");
  const domains: Domain[] = [];
  if (corpus) for (const name of DOMAINS) domains.push(await dealDomain(name, join(corpus, name), Number(episodes)));
  if (part !== "overhead") console.log(`${markdownTable(await savingTable(domains, folder))}\n`);
  if (part !== "saving") console.log(`${markdownTable(await overheadTable(domains, folder))}\n\n${machine()}`);
} finally {
  rmSync(folder, { recursive: true, force: true });
}
