import { describe, expect, test } from 'vitest';
import { QUOTA_RESETS_AT } from './support/apis/api.ts';
import { CLIS } from './support/mock-model.ts';
import { seat } from './support/seat.ts';

const KINDS = [
  ['unauthorized', 'logged-out'],
  ['throttled', 'throttled'],
  ['out-of-quota', 'out-of-quota'],
  ['overflow', 'context-full'],
] as const;

// Left alone, Claude and Gemini retry some of these for minutes, which is longer than a turn here is waited for.
describe.for(CLIS)('%s', (cli) => {
  test.for(KINDS)('reports a model that answers %s as %s, and then recovers', async ([error, kind]) => {
    const { turn } = await seat(cli);

    const failed = await turn('Dana: hello', [{ error }]);
    expect(failed.outcome).toMatchObject({ kind, message: expect.stringMatching(/\w/) });
    expect(failed.pieces).toEqual([]);

    expect((await turn('Dana: and now?', [{ text: 'Back.' }])).outcome).toBe('Back.');
  });
});

test('codex says when its quota returns', async () => {
  const { turn } = await seat('codex');
  const { outcome } = await turn('Dana: hello', [{ error: 'out-of-quota' }]);
  expect(outcome).toMatchObject({ resetsAt: QUOTA_RESETS_AT * 1000 });
});

test('claude says when the quota of a subscription returns', async () => {
  const { turn } = await seat('claude', 'ask', {
    ANTHROPIC_API_KEY: undefined,
    CLAUDE_CODE_OAUTH_TOKEN: 'dummy-token',
  });
  const { outcome } = await turn('Dana: hello', [{ error: 'out-of-quota' }]);
  expect(outcome).toMatchObject({ kind: 'out-of-quota', resetsAt: QUOTA_RESETS_AT * 1000 });
});
