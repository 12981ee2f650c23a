import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { viewsOf } from "../../src/core/results/views.ts";
import { ROOT } from "../support/programs.ts";

const codeIn = (cell: string) => Array.from(cell.matchAll(/`([^`]+)`/g), ([, code]) => code.replaceAll("\\|", "|"));

test("every example in docs/reference/results.md gives the values that it shows", () => {
  const rows = readFileSync(join(ROOT, "docs/reference/results.md"), "utf8")
    .split("\n")
    .map((line) => line.split(" | ").map(codeIn))
    .filter((cells) => cells.length === 3);
  const examples = rows.filter(([text]) => text.length > 0);
  expect(examples.length).toBeGreaterThan(15);
  for (const [lines, [path], values] of examples) {
    let found: any[] = [viewsOf({ text: lines.join("\n"), failed: false })];
    for (const key of path.replaceAll("[*]", "").split(".")) found = found.flatMap((node) => node?.[key]);
    expect(found, lines.join("\n")).toEqual(values);
  }
});
