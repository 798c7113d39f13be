import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'vitest';
import { tempFolder } from '../../support/folders.ts';
import { startWorld } from '../../support/world.ts';

test('an ACP agent that cannot load a session keeps it while its process lives, and then gets the transcript', async (t) => {
  const log = join(tempFolder(), 'requests');
  const command = [process.execPath, join(import.meta.dirname, '../../fixtures/forgetful-acp.cjs'), log];
  const world = await startWorld(t, { config: { agents: { ada: { type: 'acp', command, sandbox: false } } } });
  const tell = async (fruit: string) => {
    world.refillBursts();
    world.say(`ada: ${fruit}`);
    await world.post(`Noted ${fruit.toUpperCase()}.`);
  };
  world.command('/room start apples');
  await world.post('Noted APPLES.');
  await tell('pears');
  await world.restart();
  await tell('plums');
  await tell('figs');

  const lines = readFileSync(log, 'utf8').trim().split('\n');
  const requests = lines.map((line) => JSON.parse(line));
  t.expect(new Set(requests.map(({ method }) => method))).toEqual(
    new Set(['initialize', 'session/new', 'session/prompt']),
  );
  t.expect(
    requests.flatMap(({ text }) => (text ? [[...new Set(text.match(/apples|pears|plums|figs/gi))]] : [])),
  ).toEqual([['apples'], ['pears'], ['apples', 'APPLES', 'pears', 'PEARS', 'plums'], ['figs']]);
  t.expect(world.posts().filter(({ text }) => /session/.test(text))).toEqual([]);
  t.expect(world.logs()).not.toContain('session-lost');
});
