import { vi } from "vitest";

/** Collects what sessions in this process write to stderr. */
export function captureStderr(): string[] {
  const lines: string[] = [];
  vi.spyOn(process.stderr, "write").mockImplementation((text) => lines.push(String(text)) > 0);
  return lines;
}
