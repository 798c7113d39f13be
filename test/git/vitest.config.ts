import { defineConfig } from 'vitest/config';
import { GIT_HEAVY, SHARED_PROCESSES, startingWith, tempInMemory } from '../support/vitest-settings.ts';

export default defineConfig({
  // Apart from `npm test`, because these start thousands of git processes and need Git LFS.
  test: {
    ...SHARED_PROCESSES,
    env: { ...SHARED_PROCESSES.env, ...tempInMemory() },
    include: ['test/git/*.test.ts', ...GIT_HEAVY],
    setupFiles: ['test/support/clean-up.ts'],
    testTimeout: 300_000,
    hookTimeout: 60_000,
    maxWorkers: 2,
    maxConcurrency: 3,
    sequence: { sequencer: startingWith('truth.property', 'commit', 'undo', 'forms') },
  },
});
