import { appendFileSync, linkSync, readdirSync, renameSync, rmSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { describe, test, vi } from 'vitest';
import { never, put, workBench } from '../hosts/test-workspace.ts';
import { apiOf } from '../support/control-api.ts';
import { startRepositoryWorld } from '../support/repository-world.ts';
import { until } from '../support/wait.ts';

const files = { 'a.txt': 'one\n', '.gitignore': '*.local\nout/\n.env\n' };

/** For each path: `posted`, why an approver is asked, or `never`. */
async function fates({ host, site }, paths: string[]) {
  const fate = (path: string) =>
    host.files.collect(site, path).then(
      ({ held }) => held?.doubt ?? 'posted',
      (error) => (error.message.includes("git's own") ? 'never' : error.message),
    );
  return Object.fromEntries(await Promise.all(paths.map(async (path) => [path, await fate(path)])));
}

describe.concurrent('which files are posted unasked', () => {
  test('in place: what git shows and what the room made, but nothing ignored that was there', async (t) => {
    const bench = await workBench(t, { files, worktree: false });
    const at = (name: string) => join(bench.repo, name);
    const crowd = Object.fromEntries(Array.from({ length: 201 }, (_, n) => [`out/many/${n}`, 'old']));
    const old = ['old', 'touched', 'moved', 'rewritten', 'linked', 'shown'].map((name) => [`${name}.local`, 'old']);
    put(bench.repo, { ...Object.fromEntries(old), ...crowd, '.env': 'old', 'untracked.txt': 'old' });
    await bench.prepare();
    await bench.turn(() => {
      put(bench.repo, { 'out/shot.png': 'new', 'new.local': 'new', 'new.txt': 'new', temporary: 'old, edited' });
      for (const name of ['touched.local', 'out/many/1', 'a.txt']) appendFileSync(at(name), 'more');
      appendFileSync(at('.gitignore'), '!shown.local\n');
      renameSync(at('temporary'), at('rewritten.local'));
      renameSync(at('moved.local'), at('moved.txt'));
      renameSync(at('out/many/2'), at('deep.txt'));
      symlinkSync('old.local', at('soft.txt'));
      linkSync(at('linked.local'), at('hard.txt'));
      linkSync(at('new.local'), at('own-hard.txt'));
      symlinkSync('.git/config', at('soft-git.txt'));
      linkSync(at('.git/config'), at('hard-git.txt'));
    });
    put(bench.repo, { 'between.local': 'by a person', 'between.txt': 'by a person' });
    await bench.restart();
    await bench.turn(() => {});
    const expected = {
      'a.txt': 'posted',
      'untracked.txt': 'posted',
      'between.txt': 'posted',
      'new.txt': 'posted',
      'new.local': 'posted',
      'out/shot.png': 'posted',
      'own-hard.txt': 'posted',
      '.env': 'secret',
      'old.local': 'ignored',
      'between.local': 'ignored',
      'touched.local': 'ignored',
      'rewritten.local': 'ignored',
      'shown.local': 'ignored',
      'moved.txt': 'ignored',
      'out/many/1': 'ignored',
      'deep.txt': 'ignored',
      'soft.txt': 'ignored',
      'hard.txt': 'linked',
      '.git/config': 'never',
      'soft-git.txt': 'never',
      'hard-git.txt': 'never',
    };
    t.expect(await fates(bench, Object.keys(expected))).toEqual(expected);
  });

  test("in a worktree: what the check and the bot made is the room's, and what setup left is not", async (t) => {
    const commands = { setup: 'echo key > setup.local', check: 'echo report > check.local' };
    const bench = await workBench(t, { files, worktree: true, ...commands });
    await bench.prepare();
    await bench.turn(() => {});
    await bench.work.look(bench.site);
    await bench.work.check(bench.site, never);
    await bench.work.write(bench.site, 'plan.local', 'Plan', 1.5);
    await bench.work.look(bench.site);
    const expected = { 'setup.local': 'ignored', 'check.local': 'posted', 'plan.local': 'posted', '.git': 'never' };
    t.expect(await fates(bench, Object.keys(expected))).toEqual(expected);
  });

  test('outside a repository: all but what looks secret, or did before a rename', async (t) => {
    const bench = await workBench(t, { files: null });
    put(bench.repo, { 'a.txt': 'a', '.env': 'x', '.env.example': 'x', 'tls/site.key': 'x', 'app/.env.local': 'x' });
    await bench.prepare();
    renameSync(join(bench.repo, 'app/.env.local'), join(bench.repo, 'b.txt'));
    const expected = {
      'a.txt': 'posted',
      '.env.example': 'posted',
      '.env': 'secret',
      'tls/site.key': 'secret',
      'b.txt': 'secret',
    };
    t.expect(await fates(bench, Object.keys(expected))).toEqual(expected);
  });

  test('in a repository that git cannot read: nothing', async (t) => {
    const bench = await workBench(t, { files, worktree: false });
    put(bench.repo, { '.git/config': '[broken' });
    await bench.prepare();
    t.expect(await fates(bench, ['a.txt'])).toEqual({ 'a.txt': 'unknown' });
  });

  test("a link in place of the workspace's folder in a worktree leads nowhere", async (t) => {
    const bench = await workBench(t, { files: { 'app/a.txt': 'a' }, sub: 'app', worktree: true });
    const { folder } = await bench.prepare();
    put(bench.root, { 'outside/a.txt': 'private' });
    rmSync(folder, { recursive: true });
    symlinkSync(join(bench.root, 'outside'), folder);
    await t.expect(bench.work.read(bench.site, 'a.txt')).rejects.toThrow("leads out of this room's worktree");
  });

  test('the control API shows the question as an approval, and a denied copy is removed', async (t) => {
    const { world, shop } = await startRepositoryWorld(t, { workspace: { worktree: false } });
    put(shop.path, { '.gitignore': '*.local\n', 'keys.local': 'private' });
    world.clis.script('claude', '[FILE: keys.local]');
    const { client, reach } = apiOf(world);
    const { id } = (await client.open({ text: 'claude: go' })).room;
    const { room, questions } = await reach(id, 'attention');
    t.expect(room.attention).toBe('approval');
    await t.expect(client.file(id, questions[0].id)).rejects.toThrow();
    await client.answer(id, questions[0].buttons.find(({ label }) => label === 'Deny').action);
    await reach(id, 'resting');
    t.expect(readdirSync(join(world.host.home, 'rooms', id, 'sent'))).toEqual([]);
  });

  test('a gate asks before it posts an output that now leads to an ignored file', async (t) => {
    const { world, shop } = await startRepositoryWorld(t, { workspace: { worktree: false } });
    put(shop.path, { '.gitignore': '*.local\n', 'keys.local': 'private' });
    put(world.machine.home, {
      'flows/plan.yaml':
        'steps:\n  - { name: plan, agent: claude, role: plan, output: PLAN.md, approve_after: true }\n',
    });
    world.command('/room run plan go');
    await world.post('needs an approval');
    rmSync(join(shop.path, 'PLAN.md'));
    symlinkSync('keys.local', join(shop.path, 'PLAN.md'));
    await world.click('Approve');
    await world.post('The flow wants to post "keys.local"');
    await until(() => world.posts().at(-1).buttons.includes('Reject'));
    t.expect(world.posts().flatMap((post) => post.files)).toEqual([]);
  });
});

test("a turn that ended by a clock that was ahead does not make later files the room's", async (t) => {
  const bench = await workBench(t, { files, worktree: false });
  await bench.prepare();
  const real = Date.now;
  const clock = vi.spyOn(Date, 'now');
  t.onTestFinished(() => clock.mockRestore());
  await bench.turn(() => void clock.mockImplementation(() => real() + 3_600_000));
  clock.mockRestore();
  put(bench.repo, { 'keys.local': 'by a person' });
  await bench.turn(() => {});
  t.expect(await fates(bench, ['keys.local'])).toEqual({ 'keys.local': 'ignored' });
});
