import { execa } from 'execa';
import { expect, test } from 'vitest';
import { eventfulWorld, scrape } from '../monitor/scrape.ts';

test('promtool accepts /metrics, with a sample of every metric', async (context) => {
  const { body } = await scrape(await eventfulWorld(context));
  for (const [, name] of body.matchAll(/^# TYPE (\S+)/gm)) expect(body).toContain(`\n${name}`);
  const { all, exitCode, code } = await execa('promtool', ['check', 'metrics'], {
    input: body,
    all: true,
    reject: false,
  });
  expect(code, 'promtool must be on PATH').toBeUndefined();
  expect({ all, exitCode }).toEqual({ all: '', exitCode: 0 });
});
