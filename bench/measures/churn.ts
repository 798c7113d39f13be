import { setTimeout as delay } from 'node:timers/promises';
import { test } from 'vitest';
import { SHELL_AGENT } from '../support/agents.ts';
import { startBot } from '../support/bot.ts';
import { figure } from '../support/figures.ts';
import { answered, QUESTION, repeat } from '../support/rooms.ts';

const SETTLE_MS = 1500;

test('5,000 rooms opened, answered and ended', async (t) => {
  const { api, vitals } = await startBot(t, { config: { agents: { ada: SHELL_AGENT } } });
  const churn = async (rooms: number) => {
    await repeat(rooms, async () => api.command(await answered(api, api.open({ text: QUESTION })), 'end'));
    await delay(SETTLE_MS);
    return vitals();
  };
  const early = await churn(1000);
  const late = await churn(4000);
  figure(t, 'Live data after 1,000', early.data, 'MB');
  // A leak of 250 bytes a room would show.
  figure(t, 'Live data after 5,000', late.data, 'MB', { atMost: early.data + 1 });
  // V8 goes on optimising for thousands of rooms.
  figure(t, 'More compiled code', late.code - early.code, 'MB');
  figure(t, 'Descriptors', late.descriptors, '', { atMost: early.descriptors });
  figure(t, 'Timers', late.timers, '', { atMost: early.timers });
  figure(t, 'Child processes', late.children, '', { atMost: 0 });
  figure(t, "The bot's CPU time for a room", (late.cpu - early.cpu) / 4000, 'ms');
});
