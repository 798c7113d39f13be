import { truncateSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { outputPath } from '../../../src/hosts/workspace/output-folder.ts';
import { isRunning } from '../../support/fake-clis.ts';
import { until } from '../../support/wait.ts';
import { bench } from '../test-host.ts';
import { put } from '../test-workspace.ts';

describe.concurrent("a turn's output", () => {
  test('is named if the reply attaches nothing', async (context) => {
    const { start, options } = await bench(context, 'claude');
    const write = (name: string) => ({ edit: join(outputPath(options.home, 'r1'), name), content: 'a,b' });
    async function notes(steps) {
      const turn = start(steps);
      await turn.result();
      return turn.all('blocked').flatMap(({ reasons }) => reasons);
    }
    expect(await notes([write('a.csv'), 'Here. [FILE: a.csv]'])).toEqual([]);
    expect(await notes([write('b.csv'), 'Saved.'])).toEqual([expect.stringContaining('new content in "b.csv".')]);
    expect(await notes('You are welcome.')).toEqual([]);
  });

  test('stops the turn before it fills the disk', async (context) => {
    const { start, options, clock, fakes } = await bench(context, 'claude');
    const output = outputPath(options.home, 'r1');
    const turn = start(['Writing.', { hang: true }]);
    await turn.said('Writing.');
    put(output, { huge: '' });
    truncateSync(join(output, 'huge'), 1e9 + 1);
    clock.advance(1000);
    expect((await turn.result()).failure.message).toContain('more than 1 GB to the output folder');
    await until(() => !isRunning(fakes.prompts('ada')[0].pid));
  });
});
