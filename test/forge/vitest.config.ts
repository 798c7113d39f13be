import { defineConfig } from 'vitest/config';
import { SHARED_PROCESSES, startingWith, tempInMemory } from '../support/vitest-settings.ts';

export default defineConfig({
  // Apart from `npm test`, because these install and start Gitea.
  test: {
    ...SHARED_PROCESSES,
    include: ['test/forge/*.test.ts'],
    globalSetup: ['test/forge/support/gitea-server.ts'],
    setupFiles: ['test/support/clean-up.ts'],
    testTimeout: 400_000,
    hookTimeout: 120_000,
    maxWorkers: 3,
    maxConcurrency: 2,
    env: { ...SHARED_PROCESSES.env, ...tempInMemory() },
    sequence: { sequencer: startingWith('killed', 'whole-job', 'open-pull-request', 'branches') },
  },
});
