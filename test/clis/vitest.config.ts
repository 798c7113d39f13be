import { defineConfig } from 'vitest/config';

export default defineConfig({
  test: {
    include: ['test/clis/**/*.test.ts'],
    testTimeout: 120_000,
    hookTimeout: 60_000,
    // Starting a CLI takes a whole core, and Gemini holds over 400 MB.
    maxWorkers: 2,
  },
});
