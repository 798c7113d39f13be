import { defineConfig } from 'vitest/config';

// Every wait in the trial has a deadline of its own.
export default defineConfig({
  test: { include: ['test/chaos/trial.ts'], testTimeout: 0, disableConsoleIntercept: true },
});
