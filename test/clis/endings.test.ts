import { join } from 'node:path';
import { expect, test } from 'vitest';
import { GEMINI_SETTINGS, writeFiles } from './support/home.ts';
import { CLIS, type Cli } from './support/mock-model.ts';
import { installed, OTHERS } from './support/others.ts';
import { seat } from './support/seat.ts';

const HALF = 'Half an ans';

// The CLIs that these lists leave out do not tell their client, or carry on by themselves.
test.for<Cli>(['claude', 'codex', ...installed<Cli>('pi', 'omp')])(
  '%s fails a reply that reaches the limit on tokens, and carries on in that session',
  async (cli) => {
    const { turn, seen } = await seat(cli, 'read-only');

    const cut = await turn('Dana: the walrus', [{ text: HALF, ending: 'length', always: true }]);
    expect(cut.outcome).toMatchObject({ kind: 'cut-off', message: expect.stringMatching(/token/), promptKept: true });
    expect(cut.streamed).toMatch(/^(Half an ans)+$/);

    expect((await turn('Dana: go on', [{ text: 'wer.' }])).outcome).toBe('wer.');
    expect(seen()).toContain('the walrus');
  },
);

test('claude finishes a reply that it carries on past the limit', async () => {
  const { turn } = await seat('claude');
  const { outcome } = await turn('Dana: hello', [{ text: HALF, ending: 'length' }, { text: 'wer.' }]);
  expect(outcome).toBe('Half an answer.');
});

test.for<Cli>(['claude', 'codex', ...installed<Cli>('pi', 'omp', 'opencode')])(
  '%s fails a reply that a content filter stops',
  async (cli) => {
    const { turn } = await seat(cli, 'read-only');
    const { outcome, streamed } = await turn('Dana: hello', [{ text: HALF, ending: 'filter', always: true }]);
    expect(outcome).toMatchObject({ kind: 'cut-off', fix: 'Ask in other words, or ask another agent.' });
    expect(streamed).toMatch(/^(Half an ans\s*)+$/);
  },
);

test.for(CLIS)('%s reports a prompt that a content filter lets no answer to as refused', async (cli) => {
  const { turn } = await seat(cli);
  const { outcome } = await turn('Dana: hello', [{ ending: 'filter', always: true }]);
  expect(outcome).toMatchObject({ kind: 'invalid-request' });
});

test.for<Cli>(['claude', 'gemini'])('%s fails a turn that reaches its limit on steps', async (cli) => {
  const { turn, seen, agent, home } = await seat(cli, 'auto');
  const model = { ...GEMINI_SETTINGS.model, maxSessionTurns: 1 };
  writeFiles(home, { '.gemini/settings.json': JSON.stringify({ ...GEMINI_SETTINGS, model }) });
  if (cli === 'claude') agent.args.push('--max-turns', '1');

  const cut = await turn('Dana: the walrus', [{ text: 'Looking.', shell: 'ls' }, { text: 'Unreachable.' }]);
  expect(cut).toMatchObject({ outcome: { kind: 'cut-off', promptKept: true }, streamed: 'Looking.' });

  expect((await turn('Dana: go on', [{ text: 'Done.' }])).outcome).toBe('Done.');
  expect(seen()).toContain('the walrus');
});

test("gemini fails a turn in which a tool's output would overflow its context", async () => {
  const { turn, home, workspace } = await seat('gemini', 'auto');
  // It would first ask for a summary, which the mock model does not give.
  const model = { ...GEMINI_SETTINGS.model, compressionThreshold: 5 };
  writeFiles(home, { '.gemini/settings.json': JSON.stringify({ ...GEMINI_SETTINGS, model }) });
  writeFiles(workspace, { 'a.txt': 'some words\n'.repeat(1500) });
  const usage = { input: 1_048_000, cached: 0, output: 5 };

  const cut = await turn('Dana: read it', [{ text: 'Looking.', read: join(workspace, 'a.txt'), usage }]);
  expect(cut).toMatchObject({
    outcome: { kind: 'cut-off', message: expect.stringContaining('max_tokens') },
    streamed: 'Looking.',
  });
  expect((await turn('Dana: go on', [{ text: 'Done.' }])).outcome).toBe('Done.');
});

test.for<Cli>([...CLIS, ...installed<Cli>('pi', 'copilot', 'droid')])(
  '%s does not double a reply whose stream it asks for again',
  async (cli) => {
    const { turn } = await seat(cli, 'read-only');
    const broken = { text: 'First try of', ending: cli === 'gemini' ? 'unfinished' : 'dropped' } as const;
    expect(await turn('Dana: hello', [broken, { text: 'Second try.' }])).toMatchObject({
      outcome: 'Second try.',
      streamed: 'Second try.',
    });
  },
);

test('gemini fails a reply whose stream never comes to its end', async () => {
  const { turn } = await seat('gemini');
  const cut = await turn('Dana: hello', [{ text: HALF, ending: 'unfinished', always: true }]);
  expect(cut).toMatchObject({ outcome: { kind: 'cut-off' }, streamed: HALF });
});

test.for(installed<Cli>('omp'))('%s does not pass off a dropped connection as the end of its reply', async (cli) => {
  const { turn } = await seat(cli, 'read-only');
  const dropped = await turn('Dana: hello', [{ text: HALF, ending: 'dropped', always: true }]);
  expect(dropped).toMatchObject({ outcome: { message: expect.stringContaining('socket') }, streamed: HALF });
});

test.for([...CLIS, ...OTHERS])('%s reports a request that the provider refuses', { timeout: 240_000 }, async (cli) => {
  const { turn } = await seat(cli, 'read-only');
  await turn('Dana: hello', [{ text: 'Hello.' }]);

  for (const error of ['invalid', 'unprocessable', 'too-large'] as const) {
    // OpenCode takes a 413 for a full context, which has the same way out.
    const kind = cli === 'opencode' && error === 'too-large' ? 'context-full' : 'invalid-request';
    expect(await turn('Dana: and now?', [{ error }]), error).toMatchObject({ outcome: { kind }, streamed: '' });
  }
});
