import { defineConfig } from "vitest/config";

export default defineConfig({
  test: {
    include: ["src/**/*.test.ts", "test/**/*.test.ts"],
    // These install things first: see `npm run test:hosts` and `npm run test:install`.
    exclude: ["test/real-hosts/**", "test/install/**"],
    setupFiles: ["test/support/setup.ts"],
    testTimeout: 120_000,
    hookTimeout: 120_000,
  },
});
