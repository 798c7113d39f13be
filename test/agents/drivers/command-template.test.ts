import { existsSync, mkdirSync, readdirSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { describe, test } from 'vitest';
import { until } from '../../support/wait.ts';
import { replayBench } from '../recorded-cli.ts';

const AWKWARD = '-n "é" $(touch made) `touch made`; {model} {output}\nline two';

describe.concurrent('a command with placeholders', () => {
  test('gets each as one argument, untouched by a shell or by another placeholder', async (t) => {
    const args = ['{prompt}', '{workspace}', '{model}', '{role}', '{other}', 'echo $' + '{model}'];
    const { turn, workspace } = await replayBench(t, 'exec', { args, model: 'big one', prompt: 'You review.' });

    t.expect(await turn({ stdout: 'Hello.' }, { prompt: AWKWARD })).toMatchObject({
      text: 'Hello.',
      argv: [AWKWARD, workspace, 'big one', 'You review.', ...args.slice(4)],
      stdin: '',
    });
    t.expect((await turn({}, { role: 'plan' })).argv[3]).toBe('plan');
    t.expect(readdirSync(workspace)).toEqual([]);
  });

  test('gets a prompt of any size in a file, which is then removed', async (t) => {
    const { turn } = await replayBench(t, 'exec', { args: ['--prompt-file', '{prompt_file}'] });
    const prompt = AWKWARD.repeat(20_000);

    const { file, stdin, argv } = await turn({}, { prompt });

    t.expect(file).toBe(prompt);
    t.expect(stdin).toBe('');
    await until(() => !existsSync(dirname(argv[1])));
  });

  test('replies with what it wrote to {output} in this turn, else with its stdout', async (t) => {
    const { turn, workspace } = await replayBench(t, 'exec', { args: ['--out', '{output}'], endMarker: '<<END>>' });
    const step = { output: 'notes/PLAN.md' };

    const alone = await turn({ stdout: 'Working…', output: '\uFEFFThe plan.<<END>>' });
    t.expect(alone).toMatchObject({ text: 'The plan.', stdin: 'Dana: hello' });
    t.expect(readdirSync(workspace)).toEqual([]);
    t.expect((await turn({ stdout: 'Working…', output: 'The plan.' }, step)).text).toBe('The plan.');
    t.expect(readFileSync(join(workspace, step.output), 'utf8')).toBe('The plan.');
    t.expect((await turn({ stdout: 'Again…', output: 'The plan.' }, step)).text).toBe('The plan.');
    t.expect((await turn({ stdout: 'Nothing new.' }, step)).text).toBe('Nothing new.');
    t.expect((await turn({ output: 'Half', stderr: 'Broke', code: 3 })).failure.message).toMatch(/code 3.\nBroke/);
    t.expect((await turn({ output: 'x'.repeat(2_000_001) })).failure.message).toContain('too long for a reply');
  });

  test('is not given an output file outside the folder', async (t) => {
    const { turn, workspace, folder } = await replayBench(t, 'exec', { args: ['--out', '{output}'] });
    symlinkSync(folder, join(workspace, 'link'));

    for (const output of ['../out.md', join(folder, 'out.md'), 'link/out.md', '.git/config']) {
      const { failure, argv } = await turn({ output: 'Written.' }, { output });
      t.expect([failure.message, argv]).toEqual([t.expect.stringContaining(`${output} is outside`), undefined]);
    }
  });

  test('takes the longest prompt that fits in an argument, and says what to do with a longer one', async (t) => {
    const { turn } = await replayBench(t, 'exec', { args: ['{prompt}'] });

    t.expect((await turn({}, { prompt: 'x'.repeat(131_071) })).argv[0]).toHaveLength(131_071);
    t.expect((await turn({}, { prompt: 'é'.repeat(65_536) })).failure).toEqual({
      kind: 'crashed',
      message: 'The prompt is 131,072 bytes, and {prompt} can hold 131,071.',
      fix: 'Use {prompt_file}, or read the prompt from stdin.',
    });
    t.expect((await turn({}, { prompt: 'a\0b' })).failure.message).toContain('NUL');
  });
});

describe.concurrent("a step's own command", () => {
  const step = { agent: 'build', seat: 'build', access: 'read-only' };

  test('runs with no config entry, and is looked for in the folder', async (t) => {
    const { turn, workspace } = await replayBench(t, 'claude');
    mkdirSync(join(workspace, 'bin'));
    writeFileSync(join(workspace, 'bin/tool'), '#!/bin/sh\nprintf "%s in %s" "$1" "$PWD" > "$2"\n', { mode: 0o755 });

    const command = ['bin/tool', '{role}', '{output}'];
    const { text } = await turn({}, { ...step, command, role: 'review', output: 'out.md' });

    t.expect(text).toBe(`review in ${workspace}`);
  });

  test.for([
    [['--out={output}'], '{output} inside the longer argument "--out={output}". Make it an argument of its own'],
    [['{role}'], 'takes {role}, and there is none. Give the agent a `prompt`, or the step a `role`.'],
    [['{model}'], "build needs a model, and has none. Write the model's name in place of {model}."],
  ] as const)('is not run with %j', async ([args, message], t) => {
    const { turn, program } = await replayBench(t, 'claude');

    const { failure, argv } = await turn({}, { ...step, command: [program.path, ...args] });

    t.expect([`${failure.message} ${failure.fix}`, argv]).toEqual([t.expect.stringContaining(message), undefined]);
  });

  test('never takes its program from the prompt, and points at the step when it is missing', async (t) => {
    const { turn } = await replayBench(t, 'claude');

    t.expect((await turn({}, { ...step, command: ['{prompt}'] })).failure.message).toContain('a fixed name');
    t.expect((await turn({}, { ...step, command: ['absent'] })).failure).toMatchObject({
      kind: 'not-installed',
      fix: "Check that `absent` works on the host, and the step's `command`.",
    });
  });
});
