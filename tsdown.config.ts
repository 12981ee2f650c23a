import { defineConfig } from "tsdown";

export default defineConfig({
  // Each file in src/bin is a program: src/bin/NAME.ts becomes dist/NAME.js.
  entry: ["src/bin/*.ts"],
  target: "node20.19",
  fixedExtension: false,
  dts: false,
  logLevel: "warn",
});
