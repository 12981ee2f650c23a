import { availableParallelism } from "node:os";
import { defineConfig } from "vitest/config";

export default defineConfig({
  test: {
    include: ["src/**/*.test.ts", "test/**/*.test.ts"],
    // These install things first: see `npm run test:hosts` and `npm run test:install`.
    exclude: ["test/real-hosts/**", "test/install/**"],
    setupFiles: ["test/support/setup.ts"],
    // Most tests wait on other processes, so a small machine is better used with more workers than it has spare cores.
    maxWorkers: Math.max(3, availableParallelism() - 1),
    // Only to end a hang. The longest tests take over two minutes on a busy machine.
    testTimeout: 600_000,
    hookTimeout: 600_000,
  },
});
