import { defineConfig } from 'vitest/config';
import { SHARED_PROCESSES } from '../support/vitest-settings.ts';

export default defineConfig({
  test: {
    ...SHARED_PROCESSES,
    include: ['test/sandbox/**/*.test.ts'],
    setupFiles: ['test/support/clean-up.ts'],
    testTimeout: 90_000,
    hookTimeout: 60_000,
    maxWorkers: 3,
    cache: false,
  },
});
