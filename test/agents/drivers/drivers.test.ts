import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { pino } from 'pino';
import { describe, expect, test } from 'vitest';
import { ALL_TYPES, bench, KEPT_ALIVE } from '../../hosts/test-host.ts';

describe.concurrent.for(ALL_TYPES)('%s', (type) => {
  test('gets a huge prompt with dashes and shell syntax intact, and never as an argument', async (context) => {
    const { turn, fakes } = await bench(context, type);
    const prompt = `--help $(echo hi) "é😀\n${'long '.repeat(220_000)}`;
    expect(await turn('Got it.', { prompt })).toMatchObject({ text: 'Got it.' });
    expect(fakes.prompts('ada')[0].text === prompt).toBe(true);
    expect(fakes.launches('ada')[0].argv.join()).not.toContain('--help');
  });

  test('gives the same text when output is noisy and split at every byte', async (context) => {
    let logged = '';
    const log = pino({ level: 'debug' }, { write: (line) => (logged += line) });
    const { start } = await bench(context, type, { log });
    const turn = start([{ noise: true }, { trickle: true }, 'Né 😀 ', { noise: true }, '[NEXT: bob]']);
    expect(await turn.result()).toMatchObject({ text: 'Né 😀 [NEXT: bob]' });
    expect(turn.streamed()).toBe('Né 😀 [NEXT: bob]');
    expect(logged).toContain('rate limit headers are missing');
    if (type !== 'exec') expect(logged).toContain('Skipped a line that is not a message');
  });

  test('takes a huge line, fails only the turn that floods, and reports a crash in its own words', async (context) => {
    const { turn } = await bench(context, type);
    expect((await turn({ say: 'x'.repeat(1_000_000), repeat: 1 })).text).toHaveLength(1_000_000);
    expect((await turn([{ say: 'x'.repeat(500_000), repeat: 5 }])).failure.message).toMatch(/reply grew past/);
    const { failure } = await turn(['Half a', { crash: 'Segmentation fault' }]);
    expect(failure).toMatchObject({ kind: 'crashed', message: expect.stringMatching(/code 1\.\nSegmentation fault/) });
    expect(await turn('Fine.')).toMatchObject({ text: 'Fine.' });
  });
});

describe.concurrent.for(KEPT_ALIVE)('%s', (type) => {
  const usage = { input: 200, cached: 800, output: 10, ...(type === 'claude' && { usd: 0.01 }) };

  test('reports tools, and counts each turn by itself, warm or resumed', async (context) => {
    const { start, turn, host, fakes } = await bench(context, type);
    const first = start(['Looking.', { tool: 'git log\n  -3' }, 'Found it. [NEXT: bob]']);
    const { session, ...result } = await first.result();
    expect(result).toEqual({ text: 'Looking.\n\nFound it. [NEXT: bob]', usage, requests: [] });
    expect(first.streamed()).toBe(result.text);
    expect(first.all('tool')).toEqual([{ type: 'tool', title: 'git log -3' }]);

    expect(await turn('Two.', { session })).toMatchObject({ text: 'Two.', usage });
    expect(fakes.launches('ada')).toHaveLength(1);

    await host.release('r1');
    expect(await turn('Three.', { session })).toMatchObject({ text: 'Three.', usage, session });
    expect(fakes.prompts('ada')[2].history).toHaveLength(2);
  });

  test('reports an unknown session as lost, even when it was warmed', async (context) => {
    const { turn, host, seat } = await bench(context, type);
    const session = '11111111-2222-4333-8444-555555555555';
    host.warm({ ...seat, session });
    expect((await turn('Afresh.', { session })).failure.kind).toBe('session-lost');
    expect(await turn('Unused.')).toMatchObject({ text: 'Afresh.' });
  });

  test('sorts failures, and never passes one on as a reply', async (context) => {
    const { start } = await bench(context, type);
    const kinds = { 401: 'logged-out', 429: 'throttled', quota: 'out-of-quota', context: 'context-full' };
    const isNative = type === 'claude' || type === 'codex';
    for (const fail of ['401', '429', 'quota', 'context'] as const) {
      const turn = start({ fail, resetsAt: 1_800_000_000_000 });
      const { failure } = await turn.result();
      expect(failure.kind).toBe(kinds[fail]);
      expect(failure.resetsAt).toBe(isNative && fail === 'quota' ? 1_800_000_000_000 : undefined);
      expect(Boolean(failure.promptKept)).toBe(isNative);
      expect(turn.streamed()).toBe('');
    }
  });

  test('says how to log in, then works, and takes talk about limits as a reply', async (context) => {
    const { turn, fakes } = await bench(context, type);
    const talk = 'API Error: 429. You have hit your usage limit. Prompt is too long.';
    fakes.logOut('ada');
    expect((await turn(talk)).failure).toMatchObject({ kind: 'logged-out', fix: expect.stringContaining(type) });
    fakes.logIn('ada');
    expect(await turn('Unused.')).toMatchObject({ text: talk });
  });
});

describe.concurrent('one driver', () => {
  test('claude takes slash commands and file mentions as text', async (context) => {
    const { turn, fakes, folder } = await bench(context, 'claude');
    writeFileSync(join(folder, 'private.txt'), 'private words');
    const prompts = ['/clear', `Dana: see @${folder}/private.txt`];
    const { session } = await turn('One.', { prompt: prompts[0] });
    await turn('Two.', { prompt: prompts[1], session });
    expect(fakes.prompts('ada').map(({ text }) => text)).toEqual(prompts);
  });

  test('gemini takes a leading slash command as text', async (context) => {
    const { turn, fakes } = await bench(context, 'gemini');
    expect(await turn('Only words.', { prompt: '/help' })).toMatchObject({ text: 'Only words.' });
    expect(fakes.prompts('ada')[0].text).toContain('/help');
  });

  test('a line that never ends fails its turn', async (context) => {
    const { turn } = await bench(context, 'claude');
    expect((await turn([{ flood: 34_000_000 }, { hang: true }])).failure.message).toMatch(/line of more than 32 MB/);
  });

  test('a last line with no newline still counts', async (context) => {
    const lines = [
      { type: 'assistant', message: { content: [{ type: 'text', text: 'Bye.' }] } },
      { type: 'result', subtype: 'success', is_error: false },
    ].map((line) => JSON.stringify(line));
    const code = `process.stdin.on('data', (got) => got.includes('"user"') && process.stdout.write(${JSON.stringify(lines.join('\n'))}, process.exit))`;
    const { turn } = await bench(context, 'claude', { agent: { command: ['node', '-e', code, '--'] } });
    expect(await turn([])).toMatchObject({ text: 'Bye.' });
  });

  test('the model and the added arguments reach the CLI', async (context) => {
    const { turn, fakes } = await bench(context, 'gemini', { agent: { model: 'flash', args: ['--debug'] } });
    await turn('Hi.');
    expect(fakes.launches('ada')[0].argv.join(' ')).toMatch(/ --model flash .* --debug$/);
  });

  test('an end marker ends the reply of a command that stays alive, and no piece of it shows', async (context) => {
    const { start } = await bench(context, 'exec', { agent: { endMarker: '<<END>>' } });
    const turn = start([{ trickle: true }, 'a << b<<END>>more', { hang: true }]);
    expect(await turn.result()).toMatchObject({ text: 'a << b' });
    expect(turn.streamed()).toBe('a << b');
  });

  test('a command that exits before reading fails with its own reason', async (context) => {
    const command = ['node', '-e', 'console.error("No such model"); process.exit(3)'];
    const { turn } = await bench(context, 'exec', { agent: { command } });
    const { failure } = await turn([], { prompt: 'x'.repeat(2_000_000) });
    expect(failure).toMatchObject({ kind: 'crashed', message: 'node exited with code 3.\nNo such model' });
  });

  test('a script whose interpreter is gone fails only its turn', async (context) => {
    const { turn, fakes } = await bench(context, 'codex');
    writeFileSync(join(fakes.path, 'codex'), '#!/no/such/interpreter\n');
    expect((await turn([])).failure.message).toMatch(/codex could not start.*ENOENT/);
  });
});
