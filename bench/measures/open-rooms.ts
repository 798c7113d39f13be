import { setTimeout as delay } from 'node:timers/promises';
import { test } from 'vitest';
import { SHELL_AGENT } from '../support/agents.ts';
import { startBot } from '../support/bot.ts';
import { figure } from '../support/figures.ts';
import { answered, QUESTION, repeat } from '../support/rooms.ts';

const ROOMS = 1000;
const IDLE_S = 2;

test('1,000 open rooms', async (t) => {
  const config = { agents: { ada: SHELL_AGENT }, room: { idle: `${IDLE_S}s` } };
  const { api, start, stop, vitals } = await startBot(t, { config });
  const open = () => answered(api, api.open({ text: QUESTION }));
  const settled = async (read: typeof vitals) => {
    await delay((IDLE_S + 1) * 1000);
    return read();
  };
  await api.command(await open(), 'end');
  const before = await settled(vitals);
  await repeat(ROOMS, open);
  const after = await settled(vitals);
  figure(t, 'More resident memory, just after opening them', after.rss - before.rss, 'MB', { under: 50 });
  figure(t, "  of which V8's heap", after.held - before.held, 'MB');
  figure(t, '  of which live data', after.data - before.data, 'MB');
  figure(t, 'Processes, once the rooms are idle', after.children, '', { atMost: 0 });

  await stop();
  const restarted = await start();
  await api.status();
  figure(t, 'Start to connected with these rooms', restarted.startMs, 'ms');
  figure(t, 'More resident memory after that start', (await settled(restarted.vitals)).rss - before.rss, 'MB', {
    under: 50,
  });
  t.expect(await api.rooms({ limit: '0' })).toHaveLength(ROOMS);
});
