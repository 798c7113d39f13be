import { defineConfig } from 'vitest/config';

export default defineConfig({
  test: {
    include: ['test/**/*.test.ts'],
    // These install packages first or need a browser or a server, so they have commands of their own.
    exclude: ['test/browser/**', 'test/clis/**', 'test/cluster/**', 'test/install/**', 'test/promtool/**'],
    testTimeout: 150_000,
    hookTimeout: 60_000,
    // Most tests wait on child processes and paced posts, not on the CPU.
    maxWorkers: 3,
    isolate: false,
    setupFiles: ['test/support/fresh-modules.ts'],
  },
});
