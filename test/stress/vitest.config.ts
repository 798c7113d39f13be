import { defineConfig } from 'vitest/config';

export default defineConfig({
  // Apart from `npm test`, because each starts a bot or a room many times. The leak test counts objects on the heap, so
  // no file shares a process.
  test: {
    include: ['test/stress/*.test.ts'],
    setupFiles: ['test/support/clean-up.ts'],
    testTimeout: 240_000,
    hookTimeout: 60_000,
    maxWorkers: 2,
  },
});
