import { defineConfig } from 'vitest/config';

export default defineConfig({
  // Each file starts a browser.
  test: {
    include: ['test/browser/*.test.ts'],
    setupFiles: ['test/support/clean-up.ts'],
    testTimeout: 300_000,
    hookTimeout: 120_000,
    maxWorkers: 1,
  },
});
