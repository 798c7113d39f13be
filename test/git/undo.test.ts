import { chmodSync, existsSync, renameSync, rmSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { describe, test } from 'vitest';
import { contents, never, put, text, workBench } from '../hosts/test-workspace.ts';

describe.concurrent.for([true, false])('with worktree: %s', (worktree) => {
  async function start(context, files = {}) {
    const bench = await workBench(context, { worktree, files: { 'a.txt': 'one\n', ...files } });
    return Object.assign(bench, { folder: (await bench.prepare()).folder });
  }

  test('ignored files that a turn moved are not shown, and undo moves them back', async (context) => {
    const { expect } = context;
    const bench = await start(context, { '.gitignore': '/data\n.env\n' });
    const { folder } = bench;
    put(folder, { 'data/rows.csv': 'months of work\n', '.env': 'KEY=hunter2\n' });
    const before = contents(folder);
    const { changes } = await bench.turn(() => {
      renameSync(join(folder, 'data'), join(folder, 'fixtures'));
      renameSync(join(folder, '.env'), join(folder, '.env.old'));
    });
    const after = contents(folder);
    expect(changes).toMatchObject({ files: 0, moved: { paths: ['.env.old', 'fixtures/'] } });
    expect(await bench.patch()).toBe('');
    await bench.undo(1);
    expect(contents(folder)).toEqual(before);
    await bench.restart();
    await bench.redo(1);
    expect(contents(folder)).toEqual(after);
    expect(await bench.patch()).toBe('');
  });

  test('an untracked file that comes to be ignored is neither shown nor touched', async (context) => {
    const { expect } = context;
    const bench = await start(context);
    put(bench.folder, { '.env': 'KEY=hunter2\n' });
    const { before, changes } = await bench.turn(() => put(bench.folder, { '.gitignore': '.env\n' }));
    expect(changes.paths).toEqual(['.gitignore']);
    expect((await bench.turn(() => put(bench.folder, { '.env': 'KEY=hunter3\n' }))).changes).toBeUndefined();
    expect(await bench.patch()).not.toContain('hunter');
    put(bench.folder, { '.env': 'KEY=hunter2\n' });
    expect((await bench.undo(1)).version).toBe(before);
    expect(text(bench.folder, '.env')).toBe('KEY=hunter2\n');
  });

  test('files that a turn moved out of an ignored folder are not shown, and undo moves them back', async (context) => {
    const bench = await start(context, { '.gitignore': '/data\n', 'fixtures/old.csv': '' });
    const { folder } = bench;
    put(folder, { 'data/2024/customers.csv': 'names\n' });
    const before = contents(folder);
    await bench.turn(() => renameSync(join(folder, 'data/2024/customers.csv'), join(folder, 'fixtures/new.csv')));
    context.expect(await bench.patch()).toBe('');
    await bench.undo(1);
    context.expect(contents(folder)).toEqual(before);
  });

  test('an ignored file that is moved onto another loses neither, and is not shown in place', async (context) => {
    const bench = await start(context, { '.gitignore': '*.tmp\n' });
    put(bench.folder, { 'notes.txt': 'mine\n', 'notes.tmp': 'SECRET\n' });
    await bench.turn(() => renameSync(join(bench.folder, 'notes.tmp'), join(bench.folder, 'notes.txt')));
    if (!worktree) context.expect(await bench.patch()).toBe('');
    context.expect((await bench.undo(1)).left.paths).toEqual(['notes.tmp']);
    context.expect(text(bench.folder, 'notes.txt')).toBe('mine\n');
    await bench.redo(1);
    context.expect(text(bench.folder, 'notes.txt')).toBe('SECRET\n');
  });

  test("caches, and the room's own ignored files, come and go unnamed", async (context) => {
    const { expect } = context;
    const bench = await start(context, { '.gitignore': '*.bak\n.eslintcache\n' });
    const at = (name: string) => join(bench.folder, name);
    put(bench.folder, { '.eslintcache': '{}' });
    await bench.turn(() => put(bench.folder, { 'a.txt': 'two\n', 'a.bak': 'three\n', 'b.bak': 'new\n', 'c.bak': '' }));
    const { changes } = await bench.turn(() => {
      for (const name of ['a', 'b']) renameSync(at(`${name}.bak`), at(`${name}.txt`));
      for (const name of ['c.bak', '.eslintcache']) rmSync(at(name));
    });
    expect(changes).toEqual({ files: 2, added: 2, removed: 1, paths: ['a.txt', 'b.txt'] });
    expect(await bench.patch()).toMatch(/\+three.*\+new/s);
    expect((await bench.undo(2)).left.files).toBe(0);
  });

  test('a folder that has come to be ignored counts no longer', async (context) => {
    const bench = await start(context);
    await bench.turn(() => put(bench.folder, { 'dist/a1.js': 'built\n' }));
    await bench.turn(() => put(bench.folder, { '.gitignore': 'dist\n' }));
    const rebuilt = await bench.turn(() =>
      renameSync(join(bench.folder, 'dist/a1.js'), join(bench.folder, 'dist/a2.js')),
    );
    context.expect(rebuilt.changes).toBeUndefined();
  });

  test('a file that one turn deletes and ignores is brought back', async (context) => {
    const bench = await start(context);
    put(bench.folder, { 'notes.sql': 'mine\n' });
    await bench.turn(() => put(bench.folder, { '.gitignore': '*.sql\n' }) ?? rmSync(join(bench.folder, 'notes.sql')));
    context.expect(await bench.patch()).not.toContain('mine');
    await bench.undo(1);
    context.expect(text(bench.folder, 'notes.sql')).toBe('mine\n');
  });

  test('what was written in a file while it was ignored is not shown when the rule goes', async (context) => {
    const bench = await start(context);
    put(bench.folder, { '.env': 'KEY=\n' });
    await bench.turn(() => put(bench.folder, { '.gitignore': '.env\n' }));
    put(bench.folder, { '.env': 'KEY=hunter2\n' });
    context
      .expect((await bench.turn(() => put(bench.folder, { '.gitignore': 'dist\n' }))).changes)
      .toEqual({ files: 1, added: 1, removed: 1, paths: ['.gitignore'] });
    context.expect(await bench.patch()).not.toContain('hunter2');
  });

  test('a file that ceases to be ignored by info/exclude stays out until it is staged', async (context) => {
    const { expect } = context;
    const bench = await start(context);
    put(bench.repo, { '.git/info/exclude': 'lib\n' });
    put(bench.folder, { 'lib/x.js': 'x\n' });
    expect((await bench.turn(() => put(bench.repo, { '.git/info/exclude': '' }))).changes).toBeUndefined();
    expect(await bench.patch()).toBe('');
    await bench.turn(() => bench.gitIn(bench.folder, 'add', 'lib'));
    await bench.turn(() => put(bench.folder, { 'lib/x.js': 'y\n' }));
    expect(await bench.patch()).toContain('+y');
  });

  test('undo and redo each ask before they replace a later edit, and keep it for the other', async (context) => {
    const { expect } = context;
    const bench = await start(context);
    const { folder, site } = bench;
    await bench.turn(() => put(folder, { 'a.txt': 'by the agent\n' }));
    put(folder, { 'a.txt': 'by a person\n' });
    chmodSync(join(folder, 'a.txt'), 0o600);
    const asked = await bench.work.undo(site, { direction: 'undo', turn: 1 });
    expect(asked).toMatchObject({ outcome: 'ask', edited: { paths: ['a.txt'] } });
    put(folder, { 'a.txt': 'by a person, again\n' });
    expect((await bench.work.undo(site, { direction: 'undo', turn: 1, confirmed: asked.seal })).outcome).toBe('ask');
    await bench.undo(1);
    put(folder, { 'a.txt': 'after the undo\n' });
    await bench.redo(1);
    expect([text(folder, 'a.txt'), statSync(join(folder, 'a.txt')).mode & 0o777]).toEqual([
      'by a person, again\n',
      0o600,
    ]);
    await bench.undo(1);
    expect(text(folder, 'a.txt')).toBe('after the undo\n');
  });

  test('what is written while the host is down is asked about', async (context) => {
    const bench = await start(context);
    const { unsure } = await bench.turn(async () => {
      put(bench.folder, { 'a.txt': 'two\n' });
      await bench.restart();
      put(bench.folder, { 'diary.txt': 'private\n' });
    });
    context.expect(unsure).toBe(true);
    context.expect(await bench.work.undo(bench.site, { direction: 'undo', turn: 1 })).toMatchObject({
      doubt: 'unsure',
      files: { paths: ['a.txt', 'diary.txt'] },
    });
    if (!worktree) context.expect(await bench.patch()).toBe('');
    context.expect((await bench.work.show(bench.site)).patch).toContain('+two');
  });

  test('a turn whose checkpoint failed can still be undone, after a question', async (context) => {
    const bench = await start(context);
    const { version: before } = await bench.work.look(bench.site);
    put(bench.folder, { 'a.txt': 'two\n' });
    context.expect((await bench.work.undo(bench.site, { direction: 'undo', turn: 1, before })).doubt).toBe('unsure');
    context.expect((await bench.undo(1)).version).toBe(before);
  });

  test('a turn that deletes ignored files says so, and undo names them', async (context) => {
    const bench = await start(context, { '.gitignore': '.env\n' });
    put(bench.folder, { '.env': 'KEY=1\n' });
    const { changes } = await bench.turn(() => rmSync(join(bench.folder, '.env')));
    context.expect(changes).toMatchObject({ files: 0, deleted: { paths: ['.env'] } });
    context.expect((await bench.undo(1)).left.paths).toEqual(['.env']);
  });

  test.for(['', 'PLAN.md'])(
    "a file that a flow's output overwrites can be brought back (ignored: %j)",
    async (rule, context) => {
      const bench = await start(context, { '.gitignore': rule });
      put(bench.folder, { 'PLAN.md': 'my own plan\n' });
      const write = () => bench.work.write(bench.site, 'PLAN.md', 'The plan.\n', 1.5);
      context.expect((await write()).changes.paths).toEqual(['PLAN.md']);
      context.expect((await write()).changes.paths).toEqual(['PLAN.md']);
      await bench.undo(1.5);
      context.expect(text(bench.folder, 'PLAN.md')).toBe('my own plan\n');
    },
  );

  test('a checkpoint outlives the objects of the repository', async (context) => {
    const bench = await start(context);
    const git = (...args: string[]) => bench.gitIn(bench.folder, ...args);
    put(bench.folder, { 'a.txt': 'only staged\n' });
    git('add', 'a.txt');
    await bench.turn(() => {
      git('reset', '-q', '--hard');
      git('gc', '-q', '--prune=now');
    });
    await bench.undo(1);
    context.expect(text(bench.folder, 'a.txt')).toBe('only staged\n');
  });

  test('12,000 new files in 1,000 folders are named, and no later turn takes them for its own', async (context) => {
    const { expect } = context;
    const bench = await start(context);
    const many = Array.from({ length: 12_000 }, (_, n) => [`d${n % 1000}/${n}`, '']);
    const { changes } = await bench.turn(() => put(bench.folder, Object.fromEntries(many)));
    expect(changes.files + 12 * changes.unheld.files).toBe(12_000);
    expect((await bench.turn(() => {})).changes).toBeUndefined();
    expect((await bench.undo(1)).left.files).toBe(changes.unheld.files);
  });
});

describe.concurrent('in place', () => {
  test('a look leaves nothing in the repository, and its copies are private', async (context) => {
    const { repo, root, git, work, site } = await workBench(context);
    put(repo, { 'private.txt': 'mine\n' });
    const before = [git('count-objects'), git('for-each-ref')];
    await work.look(site);
    context.expect([git('count-objects'), git('for-each-ref')]).toEqual(before);
    context.expect(statSync(join(root, 'home/rooms/r1/git')).mode & 0o077).toBe(0);
  });

  test("the diff counts no line that someone else wrote between the room's turns, or after them", async (context) => {
    const bench = await workBench(context, { files: { 'a.txt': 'one\n' } });
    const pad = '.\n'.repeat(9);
    await bench.turn(() => put(bench.repo, { 'a.txt': `first\n${pad}` }));
    put(bench.repo, { 'a.txt': `first\n${pad}SECRET\n${pad}` });
    await bench.turn(() => put(bench.repo, { 'a.txt': `first\n${pad}SECRET\n${pad}second\n` }));
    put(bench.repo, { 'a.txt': 'SECRET\n' });
    const patch = await bench.patch();
    context.expect(patch).toMatch(/\+first.*\+second/s);
    context.expect(patch).not.toMatch(/^[+-]SECRET/m);
    context.expect((await bench.status()).leftOut).toEqual([{ why: 'edited', files: 1, paths: ['a.txt'] }]);
  });

  test("a room leaves alone what another room's undo has set aside", async (context) => {
    const bench = await workBench(context);
    put(bench.repo, { '.roomful-undo/r2/old/0': 'work of r2\n' });
    await bench.turn(() => put(bench.repo, { 'a.txt': 'two\n' }));
    await bench.undo(1);
    context.expect(text(bench.repo, '.roomful-undo/r2/old/0')).toBe('work of r2\n');
  });

  test("the diff has no line of a person's that an undo and a redo have passed through, or that a turn deleted", async (context) => {
    const bench = await workBench(context);
    put(bench.repo, { 'key.txt': 'SECRET\n' });
    await bench.turn(() => put(bench.repo, { 'a.txt': 'two\n' }) ?? bench.git('clean', '-qf'));
    put(bench.repo, { 'a.txt': 'two\nSECRET\n' });
    await bench.undo(1);
    await bench.redo(1);
    const patch = await bench.patch();
    context.expect(patch).toMatch(/\+two.*key\.txt\ndeleted file/s);
    context.expect(patch).not.toContain('SECRET');
  });

  test('a folder that only lies in a repository of dotfiles covers nothing around it', async (context) => {
    const bench = await workBench(context, { sub: 'project', worktree: 'auto' });
    put(bench.repo, { 'project/x': '1\n' });
    context.expect(await bench.prepare()).toEqual({ folder: join(bench.repo, 'project'), git: true, root: bench.repo });
    const { changes } = await bench.turn(() => put(bench.repo, { 'project/x': '2\n', '.login-token': 'new\n' }));
    context.expect(changes.paths).toEqual(['x']);
  });
});

describe.concurrent('a worktree that is missing', () => {
  async function withWork(context) {
    const files = { 'a.txt': 'one\n', 'app.ini': 'password=\n', '.gitignore': 'deps\n' };
    const bench = await workBench(context, {
      worktree: true,
      files,
      remote: 'origin',
      setup: 'echo password=$$ > app.ini; touch deps',
    });
    bench.addRemote();
    bench.git('commit', '-q', '--allow-empty', '-m', 'Never pushed');
    const { folder } = await bench.prepare();
    await bench.turn(() => put(folder, { 'a.txt': 'committed\n' }));
    const commit = await bench.commit();
    const { version } = await bench.turn(() => put(folder, { 'b.txt': 'not committed\n' }));
    async function carriesOn() {
      await context.expect(bench.status()).rejects.toThrow('worktree or branch is missing');
      await bench.prepare();
      context.expect(await bench.status()).toMatchObject({ version, branch: { changes: { paths: ['b.txt'] } } });
      context.expect([bench.git('rev-parse', 'roomful/r1'), text(folder, 'deps')]).toEqual([commit, '']);
      await bench.push(await bench.commit());
      for (const turn of [2, 1]) await bench.undo(turn);
      context.expect([text(folder, 'a.txt'), text(folder, 'b.txt')]).toEqual(['one\n', undefined]);
      bench.git('fsck', '--strict');
    }
    return Object.assign(bench, { folder, carriesOn });
  }

  test('is made again after it and its branch were removed', async (context) => {
    const { git, folder, carriesOn } = await withWork(context);
    git('worktree', 'remove', '--force', folder);
    git('branch', '-D', 'roomful/r1');
    git('reflog', 'expire', '--expire=now', '--all');
    git('gc', '-q', '--prune=now');
    await carriesOn();
  });

  test.for([true, false])('is tied to a fresh clone (files still there: %s)', async (there, context) => {
    const bench = await withWork(context);
    rmSync(bench.repo, { recursive: true });
    if (!there) rmSync(bench.folder, { recursive: true });
    bench.gitIn(bench.root, 'clone', '-q', '--no-local', 'remote.git', bench.repo);
    await bench.restart();
    await bench.carriesOn();
  });

  test('keeps what a person has committed on the branch meanwhile', async (context) => {
    const bench = await withWork(context);
    const { git, repo, folder } = bench;
    git('worktree', 'remove', '--force', folder);
    git('switch', '-q', 'roomful/r1');
    put(repo, { 'a.txt': 'by a person\n' });
    git('commit', '-qam', 'Mine');
    git('switch', '-q', 'main');
    await bench.prepare();
    context
      .expect([text(folder, 'a.txt'), (await bench.status()).branch.changes.paths])
      .toEqual(['by a person\n', ['b.txt']]);
  });

  test('has its work also if it was once removed before its setup had passed', async (context) => {
    const bench = await workBench(context, { worktree: true, setup: 'test -e "$HOME/go"' });
    await context.expect(bench.prepare()).rejects.toThrow('setup');
    await bench.work.finish(bench.site);
    put(bench.root, { 'user/go': '' });
    const { folder } = await bench.prepare();
    await bench.turn(() => put(folder, { 'b.txt': 'work\n' }));
    bench.git('worktree', 'remove', '--force', folder);
    await bench.prepare();
    context.expect(text(folder, 'b.txt')).toBe('work\n');
  });

  test('says how to go on while its branch is checked out elsewhere, or it has been moved', async (context) => {
    const { git, root, folder, prepare, carriesOn } = await withWork(context);
    git('worktree', 'move', folder, join(root, 'moved'));
    await context.expect(prepare()).rejects.toThrow('git worktree move');
    context.expect(text(root, 'moved/b.txt')).toBe('not committed\n');
    git('worktree', 'remove', '--force', join(root, 'moved'));
    git('switch', '-q', 'roomful/r1');
    await context.expect(prepare()).rejects.toThrow('Switch that checkout to another branch');
    git('switch', '-q', 'main');
    await carriesOn();
  });
});

describe.concurrent("an old room's folder", () => {
  test.for(['a repository', 'a workspace', "another room's folder"])('is kept once it is %s', async (use, context) => {
    const bench = await workBench(context, { files: null });
    const folder = join(bench.root, 'home/rooms/old/work');
    put(folder, { 'app/main.js': 'mine\n' });
    put(bench.root, { 'home/rooms/old/files/photo': '' });
    if (use === 'a repository') bench.gitIn(join(folder, 'app'), 'init', '-q');
    else if (use === 'a workspace') bench.options.workspaces.push({ name: 'grown', path: join(folder, 'app') });
    else await bench.work.prepare({ room: 'new', folder }, never);
    await bench.restart();
    context.expect(await bench.work.forget({ room: 'old' })).toEqual({ kept: true });
    context.expect(text(folder, 'app/main.js')).toBe('mine\n');
    context.expect(existsSync(join(folder, '../files'))).toBe(false);
  });

  test('is kept at the end of its room, if a workspace is in the worktree', async (context) => {
    const bench = await workBench(context, { worktree: true });
    bench.options.workspaces.push({ name: 'grown', path: (await bench.prepare()).folder });
    context.expect(await bench.work.finish(bench.site)).toEqual({ kept: true });
  });
});
