import { defineConfig } from 'vitest/config';
import { SHARED_PROCESSES, startingWith } from '../support/vitest-settings.ts';

const SLOW = 'test/clis/**/*.slow.test.ts';

export default defineConfig(({ mode }) => ({
  test: {
    ...SHARED_PROCESSES,
    include: [mode === 'slow' ? SLOW : 'test/clis/**/*.test.ts'],
    setupFiles: ['test/support/clean-up.ts'],
    exclude: mode === 'slow' ? [] : [SLOW],
    testTimeout: 120_000,
    hookTimeout: 60_000,
    // Starting a CLI takes a whole core, and Gemini holds over 400 MB. A third file runs while the others wait.
    maxWorkers: 3,
    sequence: { sequencer: startingWith('endings', 'between-turns', 'others-access', 'others-turns', 'secrets') },
  },
}));
