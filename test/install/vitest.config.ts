import { defineConfig } from "vitest/config";

export default defineConfig({
  test: {
    include: ["test/install/*.test.ts"],
    globalSetup: "test/install/install.ts",
    setupFiles: ["test/support/setup.ts"],
    testTimeout: 300_000,
  },
});
