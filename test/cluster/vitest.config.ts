import { defineConfig } from 'vitest/config';

export default defineConfig({
  test: { include: ['test/cluster/**/*.test.ts'], testTimeout: 240_000, hookTimeout: 60_000, maxWorkers: 2 },
});
