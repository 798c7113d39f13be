import { join } from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import Database from 'libsql';
import { test } from 'vitest';
import { until } from '../../test/support/wait.ts';
import { SHELL_AGENT } from '../support/agents.ts';
import { setUp, startBaseline } from '../support/bot.ts';
import { figure, median, times } from '../support/figures.ts';
import { QUESTION } from '../support/rooms.ts';

const STARTS = 15;
/** V8 compiles the HTTP parser again in the background after the first request, which briefly takes 30 MB. */
const SETTLE_MS = 2000;
const ENDED = 10_000;

test('start to connected, and idle memory', async (t) => {
  const [empty, full] = await Promise.all(times(2, () => setUp(t, { config: { agents: { ada: SHELL_AGENT } } })));
  await storeEndedRooms(t, full);
  const starters = [() => startBaseline(t, empty.chat), empty.start, full.start];
  const runs = starters.map(() => []);
  // The first round fills the file cache.
  for (let round = 0; round <= STARTS; round++) {
    for (const [index, start] of starters.entries()) {
      const program = await start();
      await delay(SETTLE_MS);
      if (round > 0) runs[index].push({ ...program, ...(await program.vitals()) });
      await program.stop();
    }
  }
  for (const [key, what, unit] of [
    ['startMs', 'Start', 'ms'],
    ['rss', 'Idle memory', 'MB'],
  ]) {
    const [baseline, ...ours] = runs.map((list) => median(list.map((run) => run[key])));
    figure(t, `${what}, baseline`, baseline, unit);
    for (const [index, home] of ['empty home', '10,000 ended rooms'].entries()) {
      figure(t, `${what}, ${home}`, ours[index], unit);
      figure(t, '  against the baseline', ours[index] / baseline, 'times', { atMost: 1.5 });
    }
  }
});

/** Holds one real conversation, then copies its records under other ids. */
async function storeEndedRooms(t, { start, chat, say, api, machine }) {
  const { main } = chat.channels;
  const posted = (text: string) => until(() => chat.messages(main).some((post) => post.text.includes(text)));
  let bot = await start();
  say(main, `${chat.mention()} ${QUESTION}`);
  await posted('Write to go on');
  say(main, `${chat.mention()} end`);
  await posted('Ended by');
  const [{ id }] = await api.rooms();
  await bot.stop();

  const db = new Database(join(machine.home, 'roomful.db'));
  db.exec(`CREATE TABLE temp.original AS SELECT * FROM entries WHERE instr(key, '${id}') OR instr(key, '${main}')`);
  const copy = db.prepare(`INSERT INTO entries
    SELECT replace(replace(key, :id, :copy), :main, :channel), replace(replace(value, :id, :copy), :main, :channel)
    FROM temp.original`);
  const put = db.prepare('REPLACE INTO entries VALUES (?, ?)');
  db.transaction(() => {
    for (let n = 2; n <= ENDED; n++) {
      const other = String(n).padStart(id.length, '0');
      copy.run({ id, copy: other, main, channel: `C0OLD${n}` });
      put.run(`roomful:rooms/${n}`, JSON.stringify({ value: other }));
    }
    put.run('roomful:rooms', JSON.stringify({ value: ENDED }));
  })();
  db.close();

  bot = await start();
  t.expect((await api.rooms({ limit: '1' }))[0]).toMatchObject({ id: '0000010000', status: 'ended' });
  await bot.stop();
}
