import { defineConfig } from 'vitest/config';

export default defineConfig({
  test: {
    include: ['test/sandbox/**/*.test.ts'],
    setupFiles: ['test/support/clean-up.ts'],
    testTimeout: 90_000,
    hookTimeout: 60_000,
    maxWorkers: 2,
    cache: false,
  },
});
