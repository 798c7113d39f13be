import { statSync } from 'node:fs';
import { join } from 'node:path';
import { Redis } from 'ioredis';
import { test } from 'vitest';
import { SqliteStore } from '../../src/store/sqlite.ts';
import { startRedis } from '../../test/cluster/redis.ts';
import { apiOf } from '../../test/support/control-api.ts';
import { CHANNELS } from '../../test/support/fake-slack/workspace.ts';
import { until } from '../../test/support/wait.ts';
import { gapsOf, startAgents } from '../support/agents.ts';
import { setUp } from '../support/bot.ts';
import { figure, median, now } from '../support/figures.ts';
import { QUESTION } from '../support/rooms.ts';
import { COMMON_WORD, OLDEST_WORD, storeRooms } from '../support/stored-rooms.ts';

const ROOMS = 10_000;
const RUNS = 5;
const HAND_OFFS = 40;
const OLDEST = '0000000001';

test.for([
  { store: 'SQLite', channels: 1 },
  { store: 'SQLite', channels: 100 },
  { store: 'Redis', channels: 1 },
])('a search of 10,000 rooms of 20 messages, on $store, in $channels channel(s)', async ({ store, channels }, t) => {
  const habits = { ms: 60, pieces: 1, turns: HAND_OFFS / 2 + 1 };
  const agents = await startAgents(t, { ada: { next: 'bob', ...habits }, bob: { next: 'ada', ...habits } });
  const redis = store === 'Redis' ? await startRedis() : undefined;
  if (redis) t.onTestFinished(() => redis.stop());
  const config = { agents: agents.config, room: { max_turns: 100 }, store: redis?.url };
  const { machine, chat, start, api } = await setUp(t, { config, env: { BENCH_STALLS: '1' } });
  await storeRooms(machine.home, ROOMS, (n) => ((n - 1) % channels === 0 ? CHANNELS.main : `C0OLD${n % channels}`));
  const file = join(machine.home, 'roomful.db');
  const logBytes = statSync(file).size;
  if (redis) await copyToRedis(file, redis.url);

  const { call } = apiOf({ machine });
  const viaApi = async (words: string) => {
    const { rooms, more } = await call(`/api/rooms?search=${words}`);
    return rooms.length + more;
  };
  const inChat = async (words: string) => {
    const { dana } = chat.people;
    const before = chat.privateReplies(dana).length;
    chat.command(dana, CHANNELS.main, `/room list ${words}`);
    const isLast = ({ buttons, text }) => buttons.length > 0 || text.startsWith('No room');
    return (await until(() => chat.privateReplies(dana).slice(before).find(isLast))).text;
  };
  let bot = await start();
  // The control API opens a moment after the bot is ready.
  await until(async () => (await call('/api/rooms?limit=1')).rooms);
  const measure = async (name: string, runs: number, search: () => Promise<unknown>, target?: { under: number }) => {
    const samples = [];
    for (let run = 0; run < runs; run++) {
      const [{ cpuAfter }, began] = [await bot.vitals(), now()];
      await search();
      const ms = now() - began;
      const after = await bot.vitals();
      samples.push({ ms, cpu: after.cpu - cpuAfter, stall: after.stall });
    }
    figure(t, name, median(samples.map(({ ms }) => ms)), 'ms', target);
    figure(t, "  the bot's CPU time", median(samples.map(({ cpu }) => cpu)), 'ms');
    figure(t, '  its longest stall', Math.max(...samples.map(({ stall }) => stall)), 'ms', target && { atMost: 50 });
  };

  await measure('Indexing them, once after an upgrade', 1, async () => t.expect(await viaApi('qqq')).toBe(0));
  await bot.stop();
  if (!redis) figure(t, '  the index against the logs', (100 * (statSync(file).size - logBytes)) / logBytes, '%');
  bot = await start();
  const second = { under: 1000 };
  const finds = (words: string, text: string) => async () => t.expect(await inChat(words)).toContain(text);
  await measure('/room list, the first after a start, in the oldest room', 1, finds(OLDEST_WORD, OLDEST), second);
  await measure('/room list, in no room', RUNS, finds('qqq', 'No room'), second);
  await measure('/room list, in every room', RUNS, finds(COMMON_WORD, `${ROOMS / channels - 10} more`), second);
  await measure('The API, in every room', RUNS, async () => t.expect(await viaApi(COMMON_WORD)).toBe(ROOMS), second);

  const samples = [];
  for (let run = 0; run < RUNS; run++) {
    const began = now();
    t.expect((await machine.run(['rooms', OLDEST_WORD])).stdout).toContain(OLDEST);
    samples.push(now() - began);
  }
  figure(t, 'roomful rooms WORD, the whole process', median(samples), 'ms', second);

  const handOffs = async (name: string, meanwhile?: () => Promise<unknown>) => {
    const from = agents.turns.length;
    await api.open({ text: QUESTION });
    const last = from + HAND_OFFS + 2;
    while (meanwhile && agents.turns.length < last) await meanwhile();
    await agents.finished(last + 1);
    const gaps = gapsOf(agents.turns.slice(from));
    figure(t, `Another room's hand-off ${name}, median`, median(gaps), 'ms');
    figure(t, '  slowest', Math.max(...gaps), 'ms', { atMost: 50 });
  };
  await handOffs('with no search');
  await handOffs('during searches without a pause', () => viaApi('qqq'));
});

/** As `roomful migrate`, without reading each record back. */
async function copyToRedis(file: string, url: string) {
  const [source, client] = [new SqliteStore(file, { readOnly: true }), new Redis(url)];
  for (const page of source.pages()) await client.mset(page.flatMap(({ key, value }) => [`roomful::${key}`, value]));
  client.disconnect();
  await source.disconnect();
}
