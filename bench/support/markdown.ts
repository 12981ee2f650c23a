import { cpus } from "node:os";

/** A table to paste into the docs. The first row is its heading. */
export function markdownTable([heading = [], ...rows]: string[][]): string {
  return [heading, heading.map(() => "---"), ...rows].map((cells) => `| ${cells.join(" | ")} |`).join("\n");
}

export function machine(): string {
  return `Node ${process.versions.node} on ${process.platform}, ${cpus()[0]?.model.trim()}`;
}
