import { expect, test } from 'vitest';
import { until } from '../support/wait.ts';
import { installed } from './support/others.ts';
import { seat } from './support/seat.ts';

// Each CLI first goes through its own retries, and Qwen's take longer than any test should.
const RETRIES_MS = 240_000;

test.concurrent.for(installed('opencode', 'copilot', 'pi', 'droid', 'omp'))(
  '%s fails a throttled turn, and says if it kept the prompt',
  { timeout: RETRIES_MS + 120_000 },
  async (cli, t) => {
    const { agent, start, turn, seen } = await seat(cli, 'read-only', {}, t);
    agent.timeoutMs = RETRIES_MS;
    await turn('Dana: hello', [{ text: 'Hello.' }]);

    const { end } = await start('Dana: the otter', [{ error: 'throttled' }]);
    const { failure, text } = await until(end, RETRIES_MS);

    expect(failure ?? text).toMatchObject({ kind: 'throttled', promptKept: true });
    expect((await turn('Dana: go on', [{ text: 'Back.' }])).outcome).toBe('Back.');
    expect(seen().split('the otter')).toHaveLength(2);
  },
);
