import { pino } from 'pino';
import { expect, onTestFinished, test } from 'vitest';
import { Plugins } from '../../src/plugins/plugins.ts';
import { TestClock } from '../support/clock.ts';
import { plugin } from './support.ts';

test("a driver's checklist is passed on, and one with an unknown status fails its turn", async () => {
  const plugins = new Plugins(new TestClock(), pino({ level: 'silent' }));
  onTestFinished(() => plugins.close());
  const code = `own({ checklist, prompt }) { checklist([{ text: 'Look', status: prompt }]); return 'Done.' }`;
  await plugins.add(plugin(`export default { drivers: { ${code} } };`), []);
  const lists = [];
  const sink = { say() {}, alive() {}, usage() {}, checklist: (items) => lists.push(items) };
  const run = (prompt: string) => {
    const turn = { prompt, room: 'r1', agent: 'own', env: {}, access: 'full', cwd: '/' } as const;
    return plugins.runDriver({ op: 'drive', type: 'own', turn }, 't1', sink, new AbortController().signal);
  };
  await run('active');
  await expect(run('busy')).rejects.toThrow('with pending, active or done');
  expect(lists).toEqual([[{ text: 'Look', status: 'active' }]]);
});
