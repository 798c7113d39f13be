import { expect, test } from 'vitest';
import { CLIS } from './support/mock-model.ts';
import { raceRealClis } from './support/race.ts';

test('as the pick, each CLI goes on with its session, also after a restart', { timeout: 600_000 }, async (t) => {
  const { world, pickAndGoOn, commit } = await raceRealClis(t, 'codex');
  for (const cli of CLIS) await pickAndGoOn(cli);
  await world.restart();
  for (const cli of CLIS) await pickAndGoOn(cli);
  expect(await commit()).toEqual({ files: ['add.js', 'mine.txt', 'more-3.txt', 'more-6.txt'], marker: 'marker-otter' });
});

test('Gemini judges blind too', { timeout: 300_000 }, (t) => raceRealClis(t, 'gemini'));
