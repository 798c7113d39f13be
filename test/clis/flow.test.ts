import { join } from 'node:path';
import { expect, test } from 'vitest';
import { BROKEN, MENDED, makeRepository, STILL_BROKEN } from '../support/repository.ts';
import { startRealWorld } from './support/room.ts';

test('build goes from a sentence to a checked branch, with Claude Code and Codex', { timeout: 300_000 }, async (t) => {
  const shop = makeRepository();
  const world = await startRealWorld(t, {
    agents: { claude: { access: 'edit' }, codex: { access: 'edit' } },
    workspaces: { shop: { path: shop.path, worktree: true, check: 'node test.js' } },
  });
  const { model, seen } = world;
  const write = (path: string, content: string) => ({ write: { path, content } });
  model.script('claude', write('early.txt', 'too soon\n'), { text: 'The plan: use a plus.' });
  model.script('codex', write('early.txt', 'too soon\n'), { text: 'VERDICT: APPROVED' });
  world.command('/room run build make add add');
  await world.post('The plan: use a plus.');
  await world.post('needs an approval');
  expect(shop.git('-C', shop.worktree(), 'status', '--porcelain')).toBe('');

  const file = join(shop.worktree(), 'add.js');
  const claims = { text: 'All tests pass.' };
  model.script('claude', { read: file }, write(file, STILL_BROKEN), claims, write(file, MENDED), { text: 'Mended.' });
  model.script('codex', { text: 'It matches the plan.' });
  await world.click('Approve');
  expect((await world.post('All tests pass.')).text).toContain('1 file +1 −1');
  await world.post('The check passed');
  expect(seen('claude')).toMatch(/"text":"The plan: use a plus\."[^]*two and three make five/);
  await world.post('It matches the plan.');
  expect(seen('codex')).toContain(`+${MENDED.trim()}`);
  await world.click('Commit');
  await world.post('Dana committed');
  expect(`${shop.git('show', `${shop.branch()}:add.js`)}\n`).toBe(MENDED);
  expect(shop.read('add.js')).toBe(BROKEN);
});
