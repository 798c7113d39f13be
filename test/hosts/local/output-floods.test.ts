import { describe, test } from 'vitest';
import { isRunning } from '../../support/fake-clis.ts';
import { until } from '../../support/wait.ts';
import { bench } from '../test-host.ts';

const REPLY = /reply grew past the limit of 1,000,000 characters/;
const NOISE = /more than 16 MB of errors and logs/;

// Reading is shared by all drivers, so only text is tried through each of them.
describe.concurrent('an agent that prints 500 MB', () => {
  test.for([
    ['claude', 'text', REPLY],
    ['codex', 'text', REPLY],
    ['gemini', 'text', REPLY],
    ['exec', 'line', REPLY],
    ['codex', 'line', /line of more than 32 MB/],
    ['claude', 'lines', NOISE],
    ['exec', 'stderr', NOISE],
    ['claude', 'requests', /more than 50 approvals at once/],
    ['acp', 'tools', /more than 128 MB of output/],
  ] as const)('through %s as %s fails its turn, is ended, and can speak again', async ([type, as, reason], context) => {
    const { fakes, start, turn, clock } = await bench(context, type);
    const flooding = start([{ flood: 500_000_000, as }, 'The end.']);
    context.expect((await flooding.result()).failure.message).toMatch(reason);
    context.expect(flooding.streamed().length).toBeLessThanOrEqual(1_000_000);
    await until(() => {
      clock.advance(500);
      return !isRunning(fakes.prompts('ada')[0].pid);
    });
    context.expect((await turn('Back.')).text).toBe('Back.');
  });
});
