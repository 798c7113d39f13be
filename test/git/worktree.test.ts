import { chmodSync, existsSync, rmSync, truncateSync, utimesSync } from 'node:fs';
import { join } from 'node:path';
import { describe, test } from 'vitest';
import { withoutCredentials } from '../../src/hosts/git/repository.ts';
import { workingFolder } from '../../src/hosts/workspace/room-folder.ts';
import { never, put, text, workBench } from '../hosts/test-workspace.ts';
import { until } from '../support/wait.ts';

describe.concurrent('a room with a worktree', { timeout: 120_000 }, () => {
  test('goes from setup to a pushed commit, and comes back from its branch', async (context) => {
    const { expect } = context;
    const { root, repo, git, gitIn, work, site, turn, prepare, patch, options } = await workBench(context, {
      files: { 'app/a.txt': 'one\n', 'top.txt': 'top\n', '.gitignore': 'deps\n' },
      sub: 'app',
      worktree: true,
      remote: 'origin',
      setup: 'mkdir deps; echo x > deps/x; echo $$ > stamp',
    });
    gitIn(root, 'init', '-q', '--bare', 'remote.git');
    git('remote', 'add', 'origin', '../remote.git');
    const config = text(repo, '.git/config');
    expect(() => workingFolder(site, options)).toThrow('not ready');
    const { folder, ...rest } = await prepare();
    expect([folder, rest]).toEqual([
      join(root, 'home/rooms/r1/work/app'),
      { root: join(root, 'home/rooms/r1/work'), git: true, branch: 'roomful/r1' },
    ]);
    expect(await work.diff(site)).toMatchObject({ patches: [], leftOut: [], branch: { stage: 'clean' } });

    await turn(() => {
      put(folder, { 'own.txt': 'own\n' });
      gitIn(folder, 'add', 'own.txt');
      gitIn(folder, 'commit', '-qm', 'By the agent');
    });
    await turn(() => put(folder, { 'a.txt': 'two\n', '../top.txt': 'changed\n' }));
    const diff = await work.diff(site);
    expect(diff.changes).toEqual({ files: 3, added: 3, removed: 2, paths: ['a.txt', 'own.txt', '../top.txt'] });
    expect(await patch()).toMatch(/^commit \w+ By the agent\n.*\+own.*\+two.*\+changed/s);
    expect(await work.finish(site)).toEqual({ kept: true });

    const shown = { version: diff.version, draft: diff.branch.draft, message: '--amend é' };
    const id = await work.commit(site, shown);
    expect(await work.commit(site, shown)).toBe(id);
    expect(git('log', '-1', '--format=%H %an %s', 'roomful/r1')).toBe(`${id} Roomful --amend é`);
    expect(gitIn(folder, 'status', '--porcelain')).toBe('?? app/stamp');
    await work.push(site, id, never);
    expect(gitIn(join(root, 'remote.git'), 'for-each-ref')).toBe(`${id} commit\trefs/heads/roomful/r1`);

    expect(await work.finish(site)).toEqual({ kept: false });
    expect(existsSync(folder)).toBe(false);
    expect(git('worktree', 'list').split('\n')).toHaveLength(1);
    await prepare();
    expect(await work.status(site)).toMatchObject({ changes: diff.changes, branch: { stage: 'pushed', commit: id } });
    expect([git('status', '--porcelain'), text(repo, '.git/config')]).toEqual(['', config]);

    expect(await work.forget(site)).toEqual({ kept: false });
    expect(git('for-each-ref', '--format=%(refname)', 'refs/heads', 'refs/roomful')).toBe(
      'refs/heads/main\nrefs/heads/roomful/r1',
    );
    expect(existsSync(join(root, 'home/rooms/r1'))).toBe(false);
  });

  test('is prepared again after a cut at any phase, and keeps what agents wrote', async (context) => {
    const { expect } = context;
    const setup = 'test -e "$HOME/go" || { touch "$HOME/waiting"; sleep 60; }; echo ran >> "$HOME/runs"';
    const { root, repo, gitIn, open, host, site, prepare } = await workBench(context, { worktree: true, setup });
    const user = join(root, 'user');
    put(user, { runs: '' });
    const cut = expect(prepare()).rejects.toThrow('shutting down');
    await until(() => existsSync(join(user, 'waiting')));
    await host.close();
    await cut;

    // What a kill in the middle of the checkout leaves.
    const room = join(root, 'home/rooms/r1');
    const admin = join(repo, '.git/worktrees/roomful-r1');
    put(room, { 'git/room.json': text(room, 'git/room.json').replace('"setup"', '"checkout"'), 'work/a.txt': 'o' });
    put(admin, { 'index.lock': '', locked: 'initializing' });
    put(repo, { '.git/refs/heads/roomful/r1.lock': '' });
    put(user, { go: '' });
    const { folder } = (await (await open()).work.prepare(site, never)).checkout;
    expect(text(folder, 'a.txt')).toBe('one\n');

    put(folder, { 'a.txt': 'by an agent\n' });
    put(room, { 'git/private/index.lock': '' });
    for (const lost of [admin, join(folder, '.git')]) rmSync(lost, { recursive: true });
    const { work } = await open();
    await work.prepare(site, never);
    expect([gitIn(folder, 'status', '--porcelain'), text(user, 'runs')]).toEqual([' M a.txt', 'ran\n']);
    put(admin, { 'index.lock': '' });
    utimesSync(join(admin, 'index.lock'), 1, 1);
    await work.commit(site, { version: (await work.look(site)).version, message: 'Done' });
    expect(gitIn(folder, 'status', '--porcelain')).toBe('');
  });

  test('runs no hook, monitor, filter or diff driver, and does not follow a changed .git file', async (context) => {
    const { expect } = context;
    const bench = await workBench(context, { worktree: true, remote: 'origin' });
    const { root, git, gitIn, work, site, turn, prepare } = bench;
    gitIn(root, 'init', '-q', '--bare', 'remote.git');
    git('remote', 'add', 'origin', join(root, 'remote.git'));
    const { folder } = await prepare();
    const hooks = ['pre-commit', 'pre-push', 'post-checkout', 'reference-transaction', 'post-index-change', 'tool'];
    const tool = JSON.stringify(join(folder, 'hooks/tool'));
    put(bench.repo, {
      '.git/config': `${text(bench.repo, '.git/config')}[core]\nhooksPath = ${join(folder, 'hooks')}\nfsmonitor = ${tool}
autocrlf = true\n[diff]\nexternal = ${tool}\n[diff "x"]\ntextconv = ${tool}\n[user]\nname = Kim\nemail = kim@example.com
[filter "x"]\nclean = ${tool}\nsmudge = ${tool}\nrequired = true\n`,
    });
    await turn(() => {
      for (const hook of hooks) {
        put(folder, { [`hooks/${hook}`]: `#!/bin/sh\ntouch ${root}/ran\n` });
        chmodSync(join(folder, 'hooks', hook), 0o755);
      }
      put(folder, { '.gitattributes': '*.txt filter=x diff=x\n', 'b.md': 'b\r\n', '.git': 'gitdir: /nowhere\n' });
    });
    const second = await turn(() => put(folder, { 'a.txt': 'two\n' }));
    expect(await bench.patch()).toContain('+b');
    await expect(bench.commit()).rejects.toThrow('a.txt goes through git\'s "x" filter');
    await bench.undo(2);
    await expect(work.commit(site, { version: second.version, message: 'Old' })).rejects.toThrow('files have changed');
    const id = await bench.commit();
    await work.push(site, id, never);
    expect(await work.finish(site)).toEqual({ kept: false });
    await prepare();
    expect(existsSync(join(root, 'ran'))).toBe(false);
    const remote = (...args: string[]) => gitIn(join(root, 'remote.git'), ...args);
    expect([remote('log', '-1', '--format=%an', id), remote('cat-file', '-s', `${id}:b.md`)]).toEqual(['Kim', '2']);
  });

  test('is kept for an ignored file that setup did not leave, and otherwise goes with its branch', async (context) => {
    const { expect } = context;
    const files = { '.gitignore': 'deps\n' };
    const setup = 'mkdir deps; touch deps/x; chmod 555 deps; echo "*.log" >> .gitignore';
    const { git, work, site, prepare } = await workBench(context, { files, worktree: true, setup });
    const { folder } = await prepare();
    put(folder, { 'results.log': 'hours of work' });
    expect(await work.finish(site)).toEqual({ kept: true });
    expect(text(folder, 'results.log')).toBe('hours of work');
    rmSync(join(folder, 'results.log'));
    expect(await work.forget(site)).toEqual({ kept: false });
    expect(git('for-each-ref', '--format=%(refname)')).toBe('refs/heads/main');
  });

  test('neither commits nor deletes a file that has outgrown the limit', async (context) => {
    const { expect } = context;
    const { work, site, prepare } = await workBench(context, { worktree: true });
    const { folder } = await prepare();
    truncateSync(join(folder, 'a.txt'), 2 ** 30);
    expect(await work.finish(site)).toEqual({ kept: true });
    put(folder, { 'a.txt': 'small\n' });
    const { version } = await work.look(site);
    truncateSync(join(folder, 'a.txt'), 2 ** 30);
    await expect(work.commit(site, { version, message: 'Big' })).rejects.toThrow('a.txt is too large or unreadable');
  });

  test('never pushes by force, and gives the reason', async (context) => {
    const { expect } = context;
    const bench = await workBench(context, { worktree: true, remote: '../r.git' });
    const { root, git, gitIn, work, site } = bench;
    gitIn(root, 'init', '-q', '--bare', 'r.git');
    put((await bench.prepare()).folder, { 'a.txt': 'two\n' });
    const id = await bench.commit();
    git('commit', '--allow-empty', '-qm', 'Ahead');
    git('push', '-q', '../r.git', 'main:refs/heads/roomful/r1');
    await expect(work.push(site, id, never)).rejects.toThrow(
      /^Nothing was pushed. Someone else has pushed.*`\/room sync`.*non-fast-forward/s,
    );
    await expect(work.push(site, '--mirror', never)).rejects.toThrow('not a git id');
    expect(withoutCredentials("unable to access 'https://kim:p@ss@example.com/r.git?token=abc': 403")).toBe(
      "unable to access 'https://[secret]@example.com/r.git?[secret]': 403",
    );
  });

  test('works in place without a repository, and says why one cannot be made', async (context) => {
    const { expect } = context;
    const plain = await workBench(context, { files: null, worktree: true });
    expect(await plain.prepare()).toEqual({ folder: plain.repo, git: false });
    await expect(plain.work.look(plain.site)).rejects.toThrow('is not in a git repository');
    expect(await plain.work.forget(plain.site)).toEqual({ kept: false });
    expect(existsSync(plain.repo)).toBe(true);

    const empty = await workBench(context, { files: {}, worktree: true });
    await expect(empty.prepare()).rejects.toThrow('has no commit to make a worktree from');
    const noGit = await workBench(context, { files: {}, worktree: true, env: { PATH: plain.repo } });
    await expect(noGit.prepare()).rejects.toThrow('Check that git is installed');
    expect(await noGit.work.prepare({ room: 'r2', workspace: 'shop' }, never)).toMatchObject({
      checkout: { git: false },
      notes: [expect.stringMatching(/no diff or undo.*git is installed/)],
    });
    const failing = await workBench(context, { worktree: true, setup: 'echo no lockfile >&2; exit 3' });
    await expect(failing.prepare()).rejects.toThrow("The workspace's `setup` exited with code 3.\nno lockfile");
  });
});
