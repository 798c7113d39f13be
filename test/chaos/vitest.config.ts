import { defineConfig } from 'vitest/config';

// Every wait in the trial has a deadline of its own.
export default defineConfig({
  test: {
    include: ['test/chaos/trial.ts'],
    setupFiles: ['test/support/clean-up.ts'],
    testTimeout: 0,
    disableConsoleIntercept: true,
  },
});
