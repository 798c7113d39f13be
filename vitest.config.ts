import { defineConfig } from 'vitest/config';
import { GIT_HEAVY, SHARED_PROCESSES, STRESS_HEAVY, tempInMemory } from './test/support/vitest-settings.ts';

// These are slow, install packages first or need a browser or a server, so they have commands of their own.
const elsewhere = ['browser', 'clis', 'cluster', 'forge', 'git', 'install', 'promtool', 'sandbox', 'stress'];

export default defineConfig({
  test: {
    ...SHARED_PROCESSES,
    include: ['test/**/*.test.ts'],
    exclude: [...elsewhere.map((folder) => `test/${folder}/**`), ...GIT_HEAVY, ...STRESS_HEAVY],
    testTimeout: 150_000,
    hookTimeout: 60_000,
    // More than two cores can run, because tests also wait on child processes and paced posts.
    maxWorkers: 4,
    env: { ...SHARED_PROCESSES.env, ...tempInMemory() },
    setupFiles: ['test/support/clean-up.ts'],
  },
});
