import { defineConfig } from 'vitest/config';

export default defineConfig({
  // Apart from `npm test`, because it needs Prometheus's promtool on PATH.
  test: {
    include: ['test/promtool/*.test.ts'],
    setupFiles: ['test/support/clean-up.ts'],
    testTimeout: 60_000,
    hookTimeout: 60_000,
  },
});
