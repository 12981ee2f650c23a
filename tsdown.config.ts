import { defineConfig } from "tsdown";

const shared = { target: "node20.19", fixedExtension: false, logLevel: "warn" } as const;

export default defineConfig([
  // Each file in src/bin is a program: src/bin/NAME.ts becomes dist/NAME.js.
  { ...shared, entry: ["src/bin/*.ts"], dts: false },
  // Bundled apart, so that it has no say in what the proxy loads at start. Its public types need no inference.
  { ...shared, entry: ["src/library/index.ts"], outDir: "dist/library", dts: { oxc: true } },
]);
