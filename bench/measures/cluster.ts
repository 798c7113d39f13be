import { setTimeout as delay } from 'node:timers/promises';
import { test } from 'vitest';
import { startRedis } from '../../test/cluster/redis.ts';
import { until } from '../../test/support/wait.ts';
import { gapsOf, startAgents } from '../support/agents.ts';
import { startBot, startWorker } from '../support/bot.ts';
import { figure, median, now, times } from '../support/figures.ts';
import { QUESTION } from '../support/rooms.ts';

const ROUNDS = 100;
const ROOMS = 16;
const LIMITS = { turns: 2, processes: 2 * ROOMS };
const WAIT_MS = 500;
const WINDOW_MS = 15_000;
const room = { agents: ['ada', 'bob'], max_turns: 1000 };

// From one turn's last byte to the next one's prompt lies all that a turn costs: the way back, and the way there.
test('a remote turn', async (t) => {
  const gapWith = async (start) => {
    const agents = await startAgents(t, {
      ada: { next: 'bob', ms: 30 },
      bob: { next: 'ada', ms: 30, turns: ROUNDS - 1 },
    });
    const { api } = await start({ agents: agents.config });
    await api.open({ text: QUESTION });
    await agents.finished(2 * ROUNDS);
    return median(gapsOf(agents.turns));
  };
  const local = await gapWith((config) => startBot(t, { config: { ...config, room } }));
  const remote = await gapWith((config) => startCluster(t, 1, config));
  figure(t, "Between two turns on the bot's own host, median", local, 'ms');
  figure(t, 'On a worker', remote, 'ms');
  figure(t, '  added', remote - local, 'ms', { atMost: 20 });
});

test('four workers against one, with agents that only wait', async (t) => {
  const turnsOf = async (workers: number) => {
    const agents = await startAgents(t, { ada: { next: 'bob', ms: WAIT_MS }, bob: { next: 'ada', ms: WAIT_MS } });
    const { api } = await startCluster(t, workers, { agents: agents.config, limits: LIMITS });
    const rooms = [];
    while (rooms.length < ROOMS) rooms.push((await api.open({ text: QUESTION })).room.id);
    await until(() => agents.turns.filter(({ n }) => n === 1).length >= 2 * ROOMS, 120_000);
    const began = now();
    await delay(WINDOW_MS);
    for (const id of rooms) await api.command(id, 'end');
    return agents.turns.filter(({ ended }) => ended > began && ended <= began + WINDOW_MS).length;
  };
  const [one, four] = [await turnsOf(1), await turnsOf(4)];
  figure(t, `Turns of one worker in ${WINDOW_MS / 1000} s`, one, '');
  figure(t, 'Of four', four, '');
  figure(t, '  against one', four / one, 'times', { atLeast: 3.5 });
});

/** Redis, workers with this config, and a bot with no agents of its own. */
async function startCluster(t, workers: number, config: object) {
  const redis = await startRedis();
  t.onTestFinished(() => redis.stop());
  const cluster = { redis: redis.url };
  await Promise.all(times(workers, (n) => startWorker(t, `worker-${n}`, { ...config, cluster })));
  return startBot(t, { config: { cluster, room } });
}
