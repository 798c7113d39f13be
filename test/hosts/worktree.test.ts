import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { describe, test } from 'vitest';
import { folderOf } from '../../src/hosts/folder.ts';
import { never, put, text, workBench } from './work-bench.ts';

describe.concurrent('a room with a worktree', { timeout: 60_000 }, () => {
  test('goes from setup to a pushed commit, and comes back from its branch', async (context) => {
    const { expect } = context;
    const { root, repo, git, gitIn, work, site, turn, prepare, host, options } = await workBench(context, {
      files: { 'app/a.txt': 'one\n', 'top.txt': 'top\n', '.gitignore': 'deps\n' },
      sub: 'app',
      worktree: true,
      remote: 'origin',
      setup: 'mkdir deps; echo x > deps/x; echo $$ > stamp',
    });
    gitIn(root, 'init', '-q', '--bare', 'remote.git');
    git('remote', 'add', 'origin', '../remote.git');
    const config = text(repo, '.git/config');
    expect(() => folderOf(site, options)).toThrow('not ready');
    const { folder, ...rest } = await prepare();
    expect([folder, rest]).toEqual([join(root, 'home/rooms/r1/work/app'), { git: true, branch: 'roomful/r1' }]);
    expect(await work.diff(site)).toEqual({ version: expect.any(String), patch: '' });

    await turn(() => {
      put(folder, { 'own.txt': 'own\n' });
      gitIn(folder, 'add', 'own.txt');
      gitIn(folder, 'commit', '-qm', 'By the agent');
    });
    await turn(() => put(folder, { 'a.txt': 'two\n', '../top.txt': 'changed\n' }));
    const diff = await work.diff(site);
    expect(diff.changes).toEqual({ files: 3, added: 3, removed: 2, paths: ['a.txt', 'own.txt', '../top.txt'] });
    expect(Buffer.from(await host.files.read('r1', diff.file.path)).toString()).toBe(diff.patch);
    expect(await work.finish(site)).toEqual({ kept: true });

    const id = await work.commit(site, diff.version, '--amend é');
    expect(await work.commit(site, diff.version, '--amend é')).toBe(id);
    expect(git('log', '-1', '--format=%H %an %s', 'roomful/r1')).toBe(`${id} Roomful --amend é`);
    expect(gitIn(folder, 'status', '--porcelain')).toBe('?? app/stamp');
    await work.push(site, id, never);
    expect(gitIn(join(root, 'remote.git'), 'for-each-ref')).toBe(`${id} commit\trefs/heads/roomful/r1`);

    expect(await work.finish(site)).toEqual({ kept: false });
    expect([existsSync(folder), git('worktree', 'list').split('\n').length]).toEqual([false, 1]);
    await prepare();
    expect((await work.diff(site)).patch).toBe(diff.patch);
    expect([git('status', '--porcelain'), text(repo, '.git/config')]).toEqual(['', config]);

    expect(await work.forget(site)).toEqual({ kept: false });
    expect(git('for-each-ref', '--format=%(refname)', 'refs/heads', 'refs/roomful')).toBe(
      'refs/heads/main\nrefs/heads/roomful/r1',
    );
    expect(existsSync(join(root, 'home/rooms/r1'))).toBe(false);
  });
});
