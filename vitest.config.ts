import { defineConfig } from 'vitest/config';

// These are slow, install packages first or need a browser or a server, so they have commands of their own.
const elsewhere = ['browser', 'clis', 'cluster', 'git', 'install', 'promtool', 'sandbox', 'stress'];

export default defineConfig({
  test: {
    include: ['test/**/*.test.ts'],
    exclude: elsewhere.map((folder) => `test/${folder}/**`),
    testTimeout: 150_000,
    hookTimeout: 60_000,
    // Most tests wait on child processes and paced posts, not on the CPU.
    maxWorkers: 3,
    isolate: false,
    setupFiles: ['test/support/fresh-modules.ts'],
  },
});
