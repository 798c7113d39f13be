import { execFileSync } from 'node:child_process';
import { readdirSync, renameSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { describe, test } from 'vitest';
import { never, put, text, workBench } from '../hosts/test-workspace.ts';

const [major, minor] = execFileSync('git', ['--version'], { encoding: 'utf8' }).match(/\d+/g).map(Number);
const hasReftable = major > 2 || minor >= 45;
const FILES = { 'a.txt': 'one\n', 'far/b.txt': 'far\n' };
const LOCAL = ['-c', 'protocol.file.allow=always'];

/** Replaces the workspace with a clone of its remote. */
const cloned =
  (...flags: string[]) =>
  ({ root, repo, git, gitIn, remote }) => {
    git('commit', '-q', '--allow-empty', '-m', 'Second');
    git('push', '-q', 'origin', 'main');
    remote('config', 'uploadpack.allowFilter', 'true');
    rmSync(repo, { recursive: true });
    gitIn(root, 'clone', '-q', ...flags, `file://${root}/remote.git`, repo);
  };

const FORMS = {
  'SHA-256': { init: ['--object-format=sha256'] },
  ...(hasReftable && { reftable: { init: ['--ref-format=reftable'] } }),
  'a separate git folder': { make: ({ git }) => git('init', '-q', '--separate-git-dir=../elsewhere.git') },
  'a shallow clone': { make: cloned('--depth=1') },
  'a partial clone': { make: cloned('--filter=blob:none') },
  'a sparse, partial clone': { make: cloned('--filter=blob:none', '--sparse') },
  'a sparse index': { make: ({ git }) => git('sparse-checkout', 'set', '--sparse-index', 'near') },
  'a split index': {
    make: ({ git }) => git('config', 'core.splitIndex', 'true') + git('update-index', '--split-index'),
  },
  'a detached head': { make: ({ git }) => git('switch', '-q', '--detach') },
  'a linked worktree': {
    make: ({ root, repo, gitIn }) => {
      renameSync(repo, join(root, 'main'));
      gitIn(join(root, 'main'), 'worktree', 'add', '-qb', 'linked', repo);
    },
  },
  'a submodule of another': {
    make: ({ root, repo, gitIn }) => {
      rmSync(repo, { recursive: true });
      gitIn(root, 'init', '-q');
      gitIn(root, ...LOCAL, 'submodule', 'add', '-q', join(root, 'remote.git'), 'the shop');
    },
  },
  'converted line endings': { make: ({ git }) => git('config', 'core.autocrlf', 'true') },
  'no file modes': { make: ({ git }) => git('config', 'core.fileMode', 'false') },
};

describe.concurrent.for(Object.entries(FORMS))('a repository with %s', ([, { init = [], make }]) => {
  async function start(context, worktree) {
    const bench = await workBench(context, { files: FILES, init, worktree, ...(worktree && { remote: 'origin' }) });
    const remote = bench.addRemote();
    make?.({ ...bench, remote });
    const { folder } = await bench.prepare();
    const old = text(folder, 'a.txt');
    const { changes } = await bench.turn(() => put(folder, { 'a.txt': 'two\n', 'new.txt': 'new\n' }));
    context.expect(changes).toEqual({ files: 2, added: 2, removed: 1, paths: ['a.txt', 'new.txt'] });
    await bench.undo(1);
    context.expect(text(folder, 'a.txt')).toBe(old);
    await bench.redo(1);
    context.expect(await bench.patch()).toMatch(/-one\r?\n\+two/);
    return Object.assign(bench, { remote, folder });
  }

  test('goes from a turn to a pushed commit', async (context) => {
    const bench = await start(context, true);
    const id = await bench.commit();
    await bench.push(id);
    context.expect(bench.remote('show', '--format=', '--name-status', 'roomful/r1')).toBe('M\ta.txt\nA\tnew.txt');
    context.expect(bench.gitIn(bench.folder, 'status', '--porcelain')).toBe('');
    context.expect(await bench.work.finish(bench.site)).toEqual({ kept: false });
  });

  test('has diff and undo in place', async (context) => {
    context.expect((await (await start(context, false)).status()).changes.files).toBe(2);
  });
});

test.runIf(hasReftable)('a cherry-pick is noticed in a reftable repository', async (context) => {
  const bench = await workBench(context, { worktree: true, init: ['--ref-format=reftable'] });
  bench.gitIn((await bench.prepare()).folder, 'revert', '--no-commit', 'HEAD');
  context.expect((await bench.status()).branch.reason).toContain('`git revert`');
});

test('a bare repository is refused by name', async (context) => {
  const bench = await workBench(context, { files: null, worktree: 'auto' });
  bench.git('init', '-q', '--bare');
  await context.expect(bench.prepare()).rejects.toThrow('is a bare repository');
});

test('a repository with no commit is worked on in place, unless a worktree is asked for', async (context) => {
  const bench = await workBench(context, { files: {}, worktree: 'auto' });
  context.expect(await bench.prepare()).toEqual({ folder: bench.repo, git: true });
});

describe.concurrent('submodules', () => {
  async function withLibrary(context, options = {}) {
    const bench = await workBench(context, { worktree: true, ...options });
    const library = join(bench.root, 'library');
    put(library, { 'lib.js': 'good\n' });
    for (const args of [
      ['init', '-q'],
      ['add', '-A'],
      ['commit', '-qm', 'Library'],
    ])
      bench.gitIn(library, ...args);
    bench.git(...LOCAL, 'submodule', 'add', '-q', library, 'lib');
    bench.git('commit', '-qm', 'Add the library');
    return bench;
  }

  test.for([true, false])('a change in one is noticed and named (worktree: %s)', async (worktree, context) => {
    const { expect } = context;
    const bench = await withLibrary(context, { worktree });
    const { folder } = await bench.prepare();
    expect(text(folder, 'lib/lib.js')).toBe('good\n');
    const good = await bench.turn(() => put(folder, { 'a.txt': 'two\n' }));
    expect((await bench.status()).leftOut).toEqual([]);
    const bad = await bench.turn(() => put(folder, { 'lib/lib.js': 'broken\n' }));
    expect(bad.changes).toMatchObject({ files: 0, unheld: { paths: ['lib/'] } });
    expect(bad.version).not.toBe(good.version);
    expect((await bench.status()).leftOut).toEqual([{ why: 'repository', files: 1, paths: ['lib/'] }]);
    expect(await bench.undo(2)).toMatchObject({ restored: { files: 0 }, left: { paths: ['lib/'] } });
    bench.gitIn(join(folder, 'lib'), 'checkout', '-q', '.');
    expect((await bench.status()).version).toBe(good.version);
  });

  test('one that the host lacks is named, and a clean one does not keep the worktree', async (context) => {
    const bench = await withLibrary(context);
    await bench.prepare();
    context.expect(await bench.work.finish(bench.site)).toEqual({ kept: false });
    bench.git('submodule', 'deinit', '-q', 'lib');
    const { notes } = await bench.work.prepare(bench.site, never);
    context.expect(notes).toEqual([context.expect.stringMatching(/submodules are empty.*"lib"/)]);
  });

  test('a commit of one that no remote has is not pushed', async (context) => {
    const bench = await withLibrary(context, { remote: 'origin' });
    bench.addRemote();
    const { folder } = await bench.prepare();
    const inner = (...args: string[]) => bench.gitIn(join(folder, 'lib'), ...args);
    await bench.turn(() => inner('commit', '-q', '--allow-empty', '-m', 'Local') + bench.gitIn(folder, 'add', 'lib'));
    context.expect(await bench.patch()).toContain('+Subproject commit');
    const id = await bench.commit();
    await context.expect(bench.push(id)).rejects.toThrow(/Submodule lib is at \w+, which no remote of it has/);
    inner('push', '-q', 'origin', 'HEAD:refs/heads/topic');
    await bench.push(id);
  });
});

describe.concurrent('Git LFS', () => {
  async function withLfs(context) {
    const bench = await workBench(context, { worktree: true, remote: 'origin' });
    const remote = bench.addRemote();
    put(bench.root, { 'user/.gitconfig': '' });
    bench.git('lfs', 'install', '--skip-repo');
    put(bench.repo, { '.gitattributes': '*.bin filter=lfs diff=lfs merge=lfs -text\n', 'old.bin': 'never pushed\n' });
    bench.git('add', '-A');
    bench.git('commit', '-qm', 'Add a picture');
    return Object.assign(bench, { remote, folder: (await bench.prepare()).folder });
  }

  test('its files are committed and pushed, also those from before the room', async (context) => {
    const { expect } = context;
    const bench = await withLfs(context);
    const stored = () => readdirSync(join(bench.repo, '.git/lfs/objects'), { recursive: true }).length;
    const before = stored();
    await bench.turn(() => put(bench.folder, { 'new.bin': 'by the agent\n' }));
    expect(await bench.patch()).toContain('+oid sha256:');
    expect(stored()).toBe(before);
    await bench.push(await bench.commit());
    bench.gitIn(bench.root, 'clone', '-q', '-b', 'roomful/r1', `file://${bench.root}/remote.git`, 'copy');
    expect([text(bench.root, 'copy/old.bin'), text(bench.root, 'copy/new.bin')]).toEqual([
      'never pushed\n',
      'by the agent\n',
    ]);
    expect(await bench.work.finish(bench.site)).toEqual({ kept: false });
    await bench.prepare();
    expect(text(bench.folder, 'new.bin')).toBe('by the agent\n');
  });

  test('nothing is pushed if they cannot be', async (context) => {
    const bench = await withLfs(context);
    await bench.turn(() => put(bench.folder, { 'a.txt': 'two\n' }));
    const id = await bench.commit();
    rmSync(join(bench.repo, '.git/lfs/objects'), { recursive: true });
    bench.git('config', 'lfs.allowincompletepush', 'true');
    await context.expect(bench.push(id)).rejects.toThrow('Nothing was pushed, as the LFS files could not be sent');
    context.expect(bench.remote('branch', '--list', 'roomful/*')).toBe('');
  });
});
