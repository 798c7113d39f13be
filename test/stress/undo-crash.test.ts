import { existsSync, mkdirSync, readdirSync, readFileSync, watch, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { startRepositoryWorld } from '../support/repository-world.ts';
import { until } from '../support/wait.ts';

test('an undo that kill -9 cuts off in the middle is done whole after the start, and can be redone', async (t) => {
  const { world, shop } = await startRepositoryWorld(t, { program: true });
  const names = Array.from({ length: 3000 }, (_, n) => `many/${n}`);
  mkdirSync(join(shop.path, 'many'));
  for (const name of names) shop.write(name, 'before');
  shop.git('add', '-A');
  shop.git('commit', '-qm', 'Many');
  world.clis.script('claude', [{ gate: 'written' }, 'Changed.']);
  world.command('/room start claude: go');
  await world.prompt('claude');
  const folder = shop.worktree();
  for (const name of names) writeFileSync(join(folder, name), 'after');
  world.clis.release('written');
  await world.post('Not committed yet: 3000 files');
  const contents = () => new Set(names.map((name) => readFileSync(join(folder, name), 'utf8')));

  const watcher = watch(join(folder, 'many'), () => {
    watcher.close();
    world.bot().child.kill('SIGKILL');
  });
  world.command('/room undo');
  await world.bot().exited;
  expect(readdirSync(join(folder, '.roomful-undo'), { recursive: true }).join()).toContain('/new/many/');
  await world.restart();
  await world.post('Dana undid');
  expect(contents()).toEqual(new Set(['before']));
  expect(existsSync(join(folder, '.roomful-undo'))).toBe(false);
  world.command('/room redo');
  await until(() => world.posts().some(({ text }) => text.includes('Dana redid')));
  expect(contents()).toEqual(new Set(['after']));
});
