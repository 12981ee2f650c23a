import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { ROOT } from "../../support/programs.ts";

const FENCE = /^```(\w*)\n(.*?)^```$/gms;

/** The README, the changelog and the manual. `prose` is a page without its fences, and `shell` the commands in its sh fences. */
export const PAGES = readdirSync(ROOT)
  .concat(readdirSync(join(ROOT, "docs"), { recursive: true }).map((name) => join("docs", String(name))))
  .filter((path) => path.endsWith(".md"))
  .map((path) => {
    const text = readFileSync(join(ROOT, path), "utf8");
    const fences = [...text.matchAll(FENCE)].flatMap(([, language, body]) => (language === "sh" ? body : []));
    const lines = fences.flatMap((body) => body.replace(/\\\n\s*/g, "").split("\n"));
    return { path, text, prose: text.replace(FENCE, ""), shell: lines.filter((line) => /^[^#]/.test(line.trim())) };
  });

export const headingsOf = (prose: string): string[] => [...prose.matchAll(/^#+ (.*)$/gm)].map(([, text]) => text);
