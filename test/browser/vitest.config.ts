import { defineConfig } from 'vitest/config';
import { SHARED_PROCESSES, tempInMemory } from '../support/vitest-settings.ts';

export default defineConfig({
  // Each file starts a browser.
  test: {
    ...SHARED_PROCESSES,
    env: { ...SHARED_PROCESSES.env, ...tempInMemory() },
    include: ['test/browser/*.test.ts'],
    setupFiles: ['test/support/clean-up.ts', 'test/browser/set-up.ts'],
    testTimeout: 300_000,
    hookTimeout: 120_000,
    maxWorkers: 1,
  },
});
