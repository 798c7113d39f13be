import { execFileSync } from 'node:child_process';
import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { describe, test } from 'vitest';
import { refreshSetup } from '../../src/rooms/opening/room-setup.ts';
import { apiOf } from '../support/control-api.ts';
import { installFakeClis } from '../support/fake-clis.ts';
import { tempFolder } from '../support/folders.ts';
import { Machine } from '../support/program.ts';
import { makeRepository, toolsFolder } from '../support/repository.ts';
import { startRepositoryWorld } from '../support/repository-world.ts';
import { PLATFORMS } from '../support/world.ts';

describe.concurrent('asking for a race', () => {
  test.for(PLATFORMS)('attempts=N opens one, also after a click, on $platform', async ({ startFake }, t) => {
    const { world } = await startRepositoryWorld(t, { startFake });
    world.clis.script('claude', 'Hello.');
    world.mention('agents=claude run race conditions are flaky');
    await world.post('Hello.');
    t.expect(await world.status()).not.toContain('claude-2');

    world.command('/room start attempts=3 Mend add');
    const question = await world.privateReply('A room is already open here');
    world.chat.click(world.dana, question, 'End and replace');
    t.expect(await world.prompt('codex')).toMatch(/Do this job:[^]*Mend add/);
    t.expect(await world.status()).toContain('claude, codex, claude-2');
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
    const { world } = await startRepositoryWorld(t, { config: { workspaces } });
    for (const [workspace, why] of [
      ['plain', 'Workspace plain is not a git repository'],
      ['empty', 'Workspace empty has no commit yet'],
      ['fixed', 'Workspace fixed has'],
      ['part', 'is committed yet'],
    ]) {
      world.mention(`workspace=${workspace} attempts=2 Mend add`);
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
    const [race, topic, nowhere] = await Promise.all([
      dry('--dir', makeRepository().path, '--attempts', '3', '--review', 'codex', 'Mend add'),
      dry('race condition in x'),
      dry('race', 'Mend add'),
    ]);
    expect(race.stdout).toMatch(/^Flow race.*in a worktree\n.*claude.*codex.*claude-2.*\n.*3 attempts.*codex judges/);
    expect(topic.stdout).toMatch(/^A round-robin room/);
    expect(nowhere).toMatchObject({ code: 78, stderr: expect.stringContaining('is not a git repository') });
  });

  test('a race in a plain folder keeps its worktree when the config is read again', ({ expect }) => {
    const config = { room: {}, channels: new Map(), teams: new Map() };
    const services = { config, host: { agents: () => [], workspaces: () => [] } };
    const choices = { folder: '/shop', flow: { steps: [{ race: {} }] } };
    const state = { place: { channel: '' }, choices, settings: { worktree: true }, seats: [], work: {} };
    expect(refreshSetup(services, state).settings.worktree).toBe(true);
  });
});
