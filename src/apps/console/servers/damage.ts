import type { ConfigChoice } from "../../../host-config/configs.ts";
import { findConfigs } from "../../../host-config/configs.ts";
import type { Inventory } from "../../../host-config/inventory.ts";
import { readText } from "../../../storage/files/text-file.ts";

/** Gives, for a server's name, why a config that has it cannot be read. Such a file is only searched for the name. */
export async function damageFinder(choice: ConfigChoice, { registered, problems }: Inventory) {
  const damaged: { path: string; problem: string; text: string }[] = [];
  for (const { path } of problems.length > 0 ? await findConfigs(choice, registered) : []) {
    const problem = problems.find((text) => text.includes(path));
    if (problem) damaged.push({ path, problem, text: await readText(path, "the config").catch(() => "") });
  }
  return (name: string): string | undefined => {
    const wrappedIn = registered.find((server) => server.name === name)?.configs.map(({ file }) => file) ?? [];
    // As a key in JSON, and as a table in TOML.
    const spellings = [`${JSON.stringify(name)}:`, `.${name}]`, `.${JSON.stringify(name)}]`];
    const names = (text: string) => spellings.some((spelling) => text.replaceAll('" :', '":').includes(spelling));
    return damaged.find(({ path, text }) => wrappedIn.includes(path) || names(text))?.problem;
  };
}
