import { defineConfig } from 'vitest/config';
import { reporter } from './support/reporter.ts';

export default defineConfig({
  test: {
    include: ['bench/measures/*.ts'],
    setupFiles: ['test/support/clean-up.ts'],
    reporters: [reporter],
    fileParallelism: false,
    testTimeout: 20 * 60_000,
    hookTimeout: 120_000,
  },
});
