import { defineConfig } from 'vitest/config';

export default defineConfig({
  // Apart from `npm test`, because these start thousands of git processes and need Git LFS.
  test: {
    include: ['test/git/*.test.ts'],
    setupFiles: ['test/support/clean-up.ts'],
    testTimeout: 300_000,
    hookTimeout: 60_000,
    maxWorkers: 2,
    maxConcurrency: 3,
  },
});
