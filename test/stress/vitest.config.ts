import { defineConfig } from 'vitest/config';
import { SHARED_PROCESSES, STRESS_HEAVY, startingWith, tempInMemory } from '../support/vitest-settings.ts';

const LEAKS = 'test/stress/churn.test.ts';
const common = {
  setupFiles: ['test/support/clean-up.ts'],
  testTimeout: 240_000,
  hookTimeout: 60_000,
  env: { ...SHARED_PROCESSES.env, ...tempInMemory() },
};

// Apart from `npm test`, because each starts a bot or a room many times.
export default defineConfig({
  test: {
    maxWorkers: 3,
    sequence: { sequencer: startingWith('race-kills', 'failed-writes', 'flow-crashes', 'clock-steps') },
    projects: [
      {
        test: {
          ...SHARED_PROCESSES,
          ...common,
          name: 'stress',
          include: ['test/stress/*.test.ts', ...STRESS_HEAVY],
          exclude: [LEAKS],
        },
      },
      // It counts objects on the heap, so it shares no process.
      { test: { ...common, name: 'leaks', include: [LEAKS] } },
    ],
  },
});
