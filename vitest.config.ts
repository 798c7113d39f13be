import { defineConfig } from 'vitest/config';

// It counts objects on the heap, which is slow and misleading in a process that other tests have used.
const alone = ['test/rooms/churn.test.ts'];
// These install packages first or need a browser or a server, so they have commands of their own.
const elsewhere = ['test/browser/**', 'test/clis/**', 'test/cluster/**', 'test/install/**', 'test/promtool/**'];

export default defineConfig({
  test: {
    testTimeout: 150_000,
    hookTimeout: 60_000,
    // Most tests wait on child processes and paced posts, not on the CPU.
    maxWorkers: 3,
    projects: [
      { extends: true, test: { name: 'alone', include: alone } },
      {
        extends: true,
        test: {
          name: 'shared',
          include: ['test/**/*.test.ts'],
          exclude: [...elsewhere, ...alone],
          isolate: false,
          setupFiles: ['test/support/fresh-modules.ts'],
        },
      },
    ],
  },
});
