import { execFileSync } from 'node:child_process';
import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { describe, test } from 'vitest';
import { apiOf } from '../support/control-api.ts';
import { installFakeClis } from '../support/fake-clis.ts';
import { startFakeDiscord } from '../support/fake-discord/fake-discord.ts';
import { tempFolder } from '../support/folders.ts';
import { Machine } from '../support/program.ts';
import { makeRepository, toolsFolder } from '../support/repository.ts';
import { startRepositoryWorld } from '../support/repository-world.ts';

describe.concurrent('asking for a race', () => {
  test('attempts=N opens one, also after a click', async (t) => {
    const { world } = await startRepositoryWorld(t);
    world.command('/room start');
    await world.post('New room');
    world.command('/room start attempts=1 Mend add');
    world.chat.click(world.dana, await world.privateReply('A room is already open here'), 'End and replace');
    t.expect(await world.prompt('claude')).toMatch(/Do this job:[^]*Mend add/);
    t.expect(await world.status()).toMatch(/^claude, judge · .*judge: read-only/m);
  });

  test('it is refused where there can be no worktree, and no room opens', async (t) => {
    const [shop, empty] = [makeRepository(), tempFolder()];
    execFileSync('git', ['init', '-q', empty]);
    mkdirSync(join(shop.path, 'new'));
    const workspaces = {
      plain: { path: tempFolder() },
      empty: { path: empty },
      fixed: { path: makeRepository().path, worktree: false },
      part: { path: join(shop.path, 'new') },
    };
    const { world } = await startRepositoryWorld(t, { startFake: startFakeDiscord, config: { workspaces } });
    for (const [workspace, why] of [
      ['plain', 'Workspace plain is not a git repository'],
      ['empty', 'Workspace empty has no commit yet'],
      ['fixed', 'Workspace fixed has'],
      ['part', 'is committed yet'],
    ]) {
      if (workspace === 'plain') world.mention('workspace=plain attempts=2 Mend add');
      else world.command(`/room start workspace=${workspace} attempts=2 Mend add`);
      await world.privateReply(why);
    }
    const open = (attempts) =>
      apiOf(world).client.open({ text: 'Mend add', choices: { workspace: 'plain', attempts } });
    t.expect((await open(2)).answer.text).toContain('Workspace plain is not a git repository');
    await t.expect(open(9)).rejects.toThrow('attempts');
    t.expect(await world.status()).toMatch(/no room/i);
    t.expect(world.clis.prompts('claude')).toEqual([]);
  });

  test('from a shell, a plain repository gets a worktree, and a dry run shows who races', async ({ expect }) => {
    const config = JSON.stringify({ agents: { claude: { access: 'edit' }, codex: { access: 'edit' } } });
    const machine = new Machine({ config, path: [installFakeClis(tempFolder()).path, toolsFolder()] });
    const dry = (...args: string[]) => machine.run(['run', '--dry-run', ...args]);
    const [race, nowhere] = await Promise.all([
      dry('--dir', makeRepository().path, '--attempts', '3', '--review', 'codex', 'Mend add'),
      dry('race', 'Mend add'),
    ]);
    expect(race.stdout).toMatch(/^Flow race.*in a worktree\n.*claude.*codex.*claude-2.*\n.*3 attempts.*codex judges/);
    expect(nowhere).toMatchObject({ code: 78, stderr: expect.stringContaining('is not a git repository') });
  });
});
