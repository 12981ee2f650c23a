import { readFileSync } from "node:fs";
import { defineConfig } from "vite";

const FONT_LICENSE = new URL("../node_modules/@fontsource-variable/inter/LICENSE", import.meta.url);

export default defineConfig({
  logLevel: "warn",
  build: {
    outDir: "../dist/web",
    emptyOutDir: true,
    // The content security policy allows no data: URL.
    assetsInlineLimit: 0,
    // The first with light-dark().
    cssTarget: ["chrome123", "firefox120", "safari17.5"],
    license: { fileName: "LICENSES.md" },
    rolldownOptions: { checks: { moduleLevelDirective: false, pluginTimings: false } },
  },
  plugins: [
    {
      name: "font-license",
      generateBundle() {
        this.emitFile({ type: "asset", fileName: "LICENSE-Inter.txt", source: readFileSync(FONT_LICENSE) });
      },
    },
  ],
});
