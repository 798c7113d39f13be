import { expect, test } from 'vitest';
import { raceRealClis } from './support/race.ts';

test("no CLI of a race can read another's folder, and the pick goes on in its own", { timeout: 300_000 }, async (t) => {
  const { pickAndGoOn, commit } = await raceRealClis(t, 'claude');
  await pickAndGoOn('codex');
  expect(await commit()).toEqual({ files: ['add.js', 'mine.txt', 'more-1.txt'], marker: 'marker-heron' });
});
