import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'vitest';
import { tempFolder } from '../support/folders.ts';
import { makeRepository } from '../support/repository.ts';
import { startRepositoryWorld } from '../support/repository-world.ts';
import { fastForwardUntil, until } from '../support/wait.ts';

test.concurrent('a drain waits for the check, and the commit is offered after the next start', async (t) => {
  const [runs, gate] = ['runs', 'gate'].map((name) => join(tempFolder(), name));
  const check = `echo run >> ${runs}; until [ -e ${gate} ]; do /bin/sleep 0.05; done`;
  const { world } = await startRepositoryWorld(t, { access: 'full', workspace: { check } });
  const { roomManager } = world.bot();
  world.clis.script('claude', [{ gate: 'go' }, { edit: 'new.txt', content: 'new' }, 'Added. [DONE]']);
  world.mention('claude add a file');
  await world.prompt('claude');
  const drained = roomManager.drain();
  world.clis.release('go');
  await until(() => existsSync(runs));
  t.expect(roomManager.waits().map(({ what }) => what)).toContain('the check');
  writeFileSync(gate, '');
  await drained;
  t.expect(world.clis.describingPrompts('claude')).toEqual([]);
  await world.restart();
  await fastForwardUntil(world, () => world.posts().some(({ buttons }) => buttons.includes('Commit')));
  t.expect(readFileSync(runs, 'utf8')).toBe('run\n');
  t.expect([world.clis.prompts('claude').length, world.clis.describingPrompts('claude').length]).toEqual([1, 1]);
});

test.concurrent("a turn that a drain holds does not keep a shared folder from another room's check", async (t) => {
  const workspace = { worktree: false, check: 'true' };
  const { world } = await startRepositoryWorld(t, { access: 'full', workspace });
  const { roomManager } = world.bot();
  world.clis.script('claude', [{ gate: 'go' }, { edit: 'new.txt', content: 'new' }, 'Added. [DONE]']);
  world.mention('thread=true claude add a file');
  await world.prompt('claude');
  world.mention('codex add another');
  await fastForwardUntil(world, () => world.posts().some(({ text }) => text.includes('waiting for another room')));
  const drained = roomManager.drain();
  world.clis.release('go');
  await drained;
  t.expect(world.clis.prompts('codex')).toEqual([]);
  await world.restart();
  t.expect(await world.prompt('codex')).toContain('add another');
});

test.concurrent('a drain waits for a push', async (t) => {
  const [shop, remote] = [makeRepository(), makeRepository()];
  const [began, gate] = ['began', 'gate'].map((name) => join(tempFolder(), name));
  shop.git('remote', 'add', 'origin', remote.path);
  const hook = `#!/bin/sh\necho run >> ${began}; until [ -e ${gate} ]; do /bin/sleep 0.05; done\n`;
  writeFileSync(join(remote.path, '.git/hooks/pre-receive'), hook, { mode: 0o755 });
  const { world } = await startRepositoryWorld(t, { shop, workspace: { remote: 'origin' } });
  world.clis.script('claude', [{ edit: 'new.txt', content: 'new' }, 'Added. [DONE]']);
  world.mention('claude add a file');
  await world.click('Commit');
  await world.click('Push');
  await until(() => existsSync(began));
  const { roomManager } = world.bot();
  const drained = roomManager.drain();
  t.expect(roomManager.waits().map(({ what }) => what)).toContain('a push');
  writeFileSync(gate, '');
  await drained;
  t.expect(remote.branch()).toBe(shop.branch());
  await world.restart();
  await world.status();
  t.expect(readFileSync(began, 'utf8')).toBe('run\n');
});
