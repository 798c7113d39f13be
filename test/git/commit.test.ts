import { execFileSync } from 'node:child_process';
import { existsSync, renameSync, rmSync, truncateSync, utimesSync } from 'node:fs';
import { join } from 'node:path';
import { describe, test } from 'vitest';
import { put, text, workBench } from '../hosts/test-workspace.ts';

async function inWorktree(context, options = {}) {
  const bench = await workBench(context, { worktree: true, remote: 'origin', ...options });
  const remote = bench.addRemote();
  const { folder } = await bench.prepare();
  const agent = (...args: string[]) => bench.gitIn(folder, ...args);
  const everything = () => remote('log', '--all', '-p', '--format=');
  return Object.assign(bench, { remote, folder, agent, everything });
}

const CONFIG = 'host=db\npassword=\nport=1\n';
const SETUP = `printf 'host=db\\npassword=hunter2\\nport=1\\n' > app.ini; printf 'KEY=hunter2\\nMODE=a\\n' > local.env`;
const withSetup = (context, options = {}) =>
  inWorktree(context, { files: { 'app.ini': CONFIG, 'a.txt': 'one\n' }, setup: SETUP, ...options });

describe.concurrent('what setup changed', () => {
  test.for([
    ['the next line', 'host=db\npassword=hunter2\nport=2\n', 'host=db\npassword=\nport=2\n'],
    ['the line before', 'host=x\npassword=hunter2\nport=1\n', 'host=x\npassword=\nport=1\n'],
    ['new lines around it', 'host=db\na\npassword=hunter2\nb\nport=1', 'host=db\na\npassword=\nb\nport=1'],
    ['all lines but it', 'password=hunter2\n', 'password=\n'],
    ['a line, and puts it back', 'a\nhost=db\npassword=\nport=1\n', 'a\nhost=db\npassword=\nport=1\n'],
  ])('stays out when an agent changes %s', async ([, written, committed], context) => {
    const bench = await withSetup(context);
    await bench.turn(() => put(bench.folder, { 'app.ini': written }));
    const shown = await bench.patch();
    const id = await bench.commit();
    await bench.push(id);
    context
      .expect(shown.trimEnd())
      .toBe(bench.remote('show', '--format=', id).replace(/^index (\w{7})\w*\.\.(\w{7})\w*/gm, 'index $1..$2'));
    context.expect(bench.remote('show', `${id}:app.ini`)).toBe(committed.trimEnd());
    context.expect(bench.everything()).not.toContain('hunter2');
  });

  test('leaves out, and names, a file whose lines it shares with the room', async (context) => {
    const bench = await withSetup(context);
    await bench.turn(() =>
      put(bench.folder, {
        'app.ini': 'host=db\npassword = hunter2\nport=1\n',
        'local.env': 'KEY=hunter2\nMODE=b\n',
        'a.txt': 'two\n',
      }),
    );
    const { leftOut, branch } = await bench.status();
    context.expect(leftOut).toEqual([{ why: 'setup', files: 2, paths: ['app.ini', 'local.env'] }]);
    context.expect(branch.changes.paths).toEqual(['a.txt']);
    await bench.push(await bench.commit());
    context.expect(bench.everything() + (await bench.patch())).not.toContain('hunter2');
    context.expect(await bench.work.finish(bench.site)).toEqual({ kept: true });
  });

  test('stays out of a file that is renamed', async (context) => {
    const bench = await withSetup(context);
    await bench.turn(() => {
      renameSync(join(bench.folder, 'app.ini'), join(bench.folder, 'shop.ini'));
      renameSync(join(bench.folder, 'local.env'), join(bench.folder, 'other.env'));
    });
    const id = await bench.commit();
    context.expect(bench.git('show', '--format=', '--name-status', id)).toBe('R100\tapp.ini\tshop.ini');
  });

  test.for([
    'mv .env moved',
    'cp .env moved',
    'mv .env moved; echo more >> moved',
    'mv keys/a moved',
    'echo x >> local.env; cp local.env moved',
    'mv keys moved',
  ])('stays out when an agent runs `%s` and commits everything', async (script, context) => {
    const files = { 'app.ini': CONFIG, '.gitignore': '.env\nkeys\n' };
    const bench = await withSetup(context, { files, setup: `${SETUP}; mkdir keys; echo hunter2 | tee .env keys/a` });
    await bench.turn(() => {
      execFileSync('sh', ['-c', `${script}; echo new > new.txt`], { cwd: bench.folder });
      bench.agent('add', '-A');
      bench.agent('commit', '-qm', 'Everything');
    });
    context.expect(bench.git('show', '--format=', '--name-only', await bench.commit())).toBe('new.txt');
  });

  test('stays out where the checkout converts line endings', async (context) => {
    const files = { '.gitattributes': '*.ini text eol=crlf\n', 'app.ini': CONFIG };
    const bench = await withSetup(context, {
      files,
      setup: `printf 'host=db\\r\\npassword=hunter2\\r\\nport=1\\r\\n' > app.ini`,
    });
    await bench.turn(() => put(bench.folder, { 'app.ini': 'host=db\r\npassword=hunter2\r\nport=2\r\n' }));
    context.expect(bench.git('show', `${await bench.commit()}:app.ini`)).toBe('host=db\npassword=\nport=2');
  });

  test("replaces an agent's own commit that holds it, and keeps the one before", async (context) => {
    const { expect } = context;
    const bench = await withSetup(context);
    const { agent, folder } = bench;
    await bench.turn(() => {
      put(folder, { 'a.txt': 'two\n' });
      agent('commit', '-qm', 'Clean', 'a.txt');
      put(folder, { 'b.txt': 'new\n' });
      agent('add', '-A');
      agent('commit', '-qm', 'All of it');
    });
    await expect(bench.push(agent('rev-parse', 'HEAD'))).rejects.toThrow(
      'Nothing was pushed. That commit holds what `setup` wrote',
    );
    expect((await bench.status()).branch).toMatchObject({ replaces: 1, commits: 1, changes: { paths: ['b.txt'] } });
    expect(await bench.patch()).not.toContain('hunter2');
    const id = await bench.commit();
    await bench.push(id);
    expect(bench.remote('log', '--format=%s', id)).toBe('Done\nClean\nFirst');
    expect(bench.everything()).not.toContain('hunter2');
  });

  test.for([[[]], [['add', '-A']], [['commit', '-qam', 'Mine']]])(
    'stays out when an agent overwrites .gitignore and then runs git %j',
    async ([command], context) => {
      const bench = await inWorktree(context, { files: { '.gitignore': '.env\n' }, setup: 'echo KEY=hunter2 > .env' });
      const { changes } = await bench.turn(() => {
        put(bench.folder, { '.gitignore': 'dist\n' });
        if (command.length > 0) for (const args of [['add', '-A'], command]) bench.agent(...args);
      });
      context.expect(changes).toEqual({ files: 1, added: 1, removed: 1, paths: ['.gitignore'] });
      context.expect((await bench.status()).leftOut.flatMap(({ paths }) => paths)).toEqual(['.env']);
      context.expect(await bench.patch()).not.toContain('hunter2');
      await bench.push(await bench.commit());
      context.expect(bench.everything()).not.toContain('hunter2');
      await bench.undo(1);
      context.expect(text(bench.folder, '.env')).toBe('KEY=hunter2\n');
    },
  );

  test.for([
    'sed -i.bak s/port=1/port=2/ app.ini; git checkout -q app.ini',
    'cp .env .env.example',
    'cp .env .env.test; echo MODE=test >> .env.test',
    'mv .env .env.local; sed -i s/PORT=1/PORT=2/ .env.local',
  ])('is left out, by name, after `%s`', async (script, context) => {
    const files = { 'app.ini': CONFIG, '.gitignore': '.env\n', '.env.example': 'DB=\n' };
    const bench = await withSetup(context, { files, setup: `${SETUP}; printf 'DB=hunter2\\nPORT=1\\n' > .env` });
    await bench.turn(() => execFileSync('sh', ['-c', script], { cwd: bench.folder }));
    context
      .expect(await bench.status())
      .toMatchObject({ branch: { stage: 'clean' }, leftOut: [{ why: 'setup', files: 1 }] });
  });

  test("is not seen in the room's own files that are only like its files", async (context) => {
    const setup = `echo '{ "debug": true }' > dev.json; mkdir -p node_modules/a dist; echo old > dist/a.js
echo 'A licence that many packages have, word for word' > node_modules/a/LICENSE
echo '"resolved": "abcdef0123456789"' > package-lock.json`;
    const files = { 'dev.json': '{ "debug": false }\n', '.gitignore': 'node_modules\ndist\n' };
    const bench = await inWorktree(context, { files, setup });
    const own = {
      LICENSE: 'A licence that many packages have, word for word\n',
      'dist/a.js': 'built again\n',
      'staging.json': '{ "debug": true }\n',
      'web/package-lock.json': '"resolved": "abcdef0123456789"\n',
    };
    await bench.turn(() => put(bench.folder, own) ?? bench.agent('add', '-f', 'dist'));
    const id = await bench.commit();
    for (const [path, content] of Object.entries(own))
      context.expect(`${bench.git('show', `${id}:${path}`)}\n`).toBe(content);
  });

  test('is not seen in a file that the checkout converts and the room renames', async (context) => {
    const bench = await inWorktree(context, {
      files: { '.gitattributes': '*.bat text eol=crlf\n', 'a.bat': 'echo a line that is long enough to be marked\n' },
    });
    await bench.turn(() => bench.agent('mv', 'a.bat', 'b.bat'));
    context.expect(bench.git('show', '--format=', '--name-status', await bench.commit())).toBe('R100\ta.bat\tb.bat');
  });

  test("is still found in an agent's commit that a person has checked out", async (context) => {
    const bench = await withSetup(context);
    await bench.turn(() => put(bench.folder, { 'a.txt': 'two\n' }) ?? bench.agent('commit', '-qam', 'Work'));
    bench.git('switch', '-q', '--detach', 'roomful/r1');
    context.expect((await bench.status()).branch).toMatchObject({ stage: 'changed', replaces: 1 });
  });

  test('is not taken out of a file where upstream has committed the same', async (context) => {
    const bench = await inWorktree(context, { files: { lock: 'v1\n.\n.\n' }, setup: `printf 'v2\\n.\\n.\\n' > lock` });
    put(bench.repo, { lock: 'v2\n.\n.\n' });
    for (const args of [
      ['commit', '-qam', 'Update'],
      ['push', '-q', 'origin', 'main'],
    ])
      bench.git(...args);
    await bench.turn(() => {
      for (const args of [
        ['checkout', 'lock'],
        ['merge', '-q', 'origin/main'],
      ])
        bench.agent(...args);
    });
    context.expect(await bench.status()).toMatchObject({ branch: { stage: 'clean' } });
    await bench.turn(() => put(bench.folder, { lock: 'v2\n.\n.\nnew\n' }));
    context.expect((await bench.status()).changes).toMatchObject({ files: 1, added: 1, removed: 0 });
    context.expect(bench.git('show', `${await bench.commit()}:lock`)).toBe('v2\n.\n.\nnew');
  });

  test('is not put back twice where an agent has restored a line that it removed', async (context) => {
    const bench = await inWorktree(context, { files: { lock: 'a\npeer\nb\n' }, setup: `printf 'a\\nb\\n' > lock` });
    await bench.turn(() => put(bench.folder, { lock: 'a\npeer\nc\n' }));
    context.expect(bench.git('show', `${await bench.commit()}:lock`)).toBe('a\npeer\nc');
  });

  test.for(['true', SETUP.replaceAll('hunter2', 'rotated')])(
    'stays out when an undo brings it back after setup has become `%s`',
    async (setup, context) => {
      const bench = await withSetup(context);
      await bench.turn(() => put(bench.folder, { 'app.ini': 'host=db\npassword=hunter2\nport=2\n' }));
      await bench.commit();
      await bench.work.finish(bench.site);
      bench.options.workspaces[0].setup = setup;
      await bench.prepare();
      await bench.undo(1);
      context.expect(bench.git('diff', 'main', await bench.commit())).toBe('');
    },
  );

  test('is no change where setup pulls', async (context) => {
    const bench = await workBench(context, { worktree: true, setup: 'git merge -q --ff-only origin/main' });
    bench.addRemote();
    put(bench.repo, { 'a.txt': 'newer\n' });
    for (const args of [
      ['commit', '-qam', 'Newer'],
      ['push', '-q', 'origin', 'main'],
      ['reset', '-q', '--hard', 'HEAD~'],
    ])
      bench.git(...args);
    await bench.prepare();
    context.expect((await bench.status()).branch).toEqual({ stage: 'clean' });
  });
});

describe.concurrent('Commit and Push', () => {
  test('count only what is new after a commit, and can commit its reversal', async (context) => {
    const { expect } = context;
    const bench = await inWorktree(context);
    await bench.turn(() => put(bench.folder, { 'a.txt': 'two\n' }));
    const first = await bench.commit();
    await bench.turn(() => put(bench.folder, { 'b.txt': 'new\n' }));
    expect((await bench.status()).branch.changes.paths).toEqual(['b.txt']);
    await bench.undo(2);
    expect((await bench.status()).branch).toMatchObject({ stage: 'committed', commit: first, commits: 1, earlier: 0 });
    await bench.undo(1);
    await expect(bench.push(first)).rejects.toThrow('Nothing was pushed. The files have changed since that commit.');
    expect(await bench.patch()).toMatch(/-two\n\+one/);
    expect(bench.git('diff', 'main', await bench.commit())).toBe('');
    expect((await bench.status()).branch).toMatchObject({ commits: 2, takenBack: { paths: ['a.txt'] } });
  });

  test('say what happened to the branch when the index is locked', async (context) => {
    const { expect } = context;
    const bench = await inWorktree(context);
    await bench.turn(() => put(bench.folder, { 'a.txt': 'two\n' }));
    const admin = join(bench.repo, '.git/worktrees/roomful-r1');
    put(admin, { 'index.lock': '' });
    await expect(bench.commit()).rejects.toThrow(/^Nothing was committed.*index\.lock/);
    expect(bench.git('rev-parse', 'roomful/r1')).toBe(bench.git('rev-parse', 'main'));
    const minuteAgo = Date.now() / 1000 - 61;
    utimesSync(join(admin, 'index.lock'), minuteAgo, minuteAgo);
    expect(await bench.commit()).toBe(bench.git('rev-parse', 'roomful/r1'));
    expect(bench.agent('status', '--porcelain')).toBe('');
  });

  test('take a lock that is dated an hour ahead for one from before the clock was set back', async (context) => {
    const bench = await inWorktree(context);
    await bench.turn(() => put(bench.folder, { 'a.txt': 'two\n' }));
    const admin = join(bench.repo, '.git/worktrees/roomful-r1');
    put(admin, { 'index.lock': '' });
    const ahead = Date.now() / 1000 + 3600;
    utimesSync(join(admin, 'index.lock'), ahead, ahead);
    context.expect(await bench.commit()).toBe(bench.git('rev-parse', 'roomful/r1'));
  });

  test('put nothing in the repository before the commit, and then only the commit', async (context) => {
    const bench = await inWorktree(context);
    const objects = () => bench.git('cat-file', '--batch-all-objects', '--batch-check').split('\n').length;
    const before = objects();
    await bench.turn(() => put(bench.folder, { 'a.txt': 'a draft\n', 'b.txt': 'thrown away\n' }));
    await bench.patch();
    await bench.undo(1);
    await bench.turn(() => put(bench.folder, { 'a.txt': 'two\n' }));
    await bench.patch();
    context.expect(objects()).toBe(before);
    await bench.commit();
    context.expect(objects()).toBe(before + 3);
    context
      .expect(bench.git('for-each-ref', '--format=%(refname)').split('\n'))
      .toEqual(['refs/heads/main', 'refs/heads/roomful/r1', 'refs/remotes/origin/main']);
  });

  test('refuse a draft whose parents have changed, though its files have not', async (context) => {
    const bench = await inWorktree(context);
    await bench.turn(() => put(bench.folder, { 'a.txt': 'two\n' }));
    const { version, branch } = await bench.status();
    bench.agent('commit', '-q', '--allow-empty', '-m', 'Unseen');
    await context
      .expect(bench.work.commit(bench.site, { version, draft: branch.draft, message: 'x' }))
      .rejects.toThrow('has changed since');
  });

  test('show the lines of a commit that an agent made and took back', async (context) => {
    const bench = await inWorktree(context);
    await bench.turn(() => {
      put(bench.folder, { 'a.txt': 'in the history\n' });
      bench.agent('commit', '-qam', 'Try');
      put(bench.folder, { 'a.txt': 'two\n' });
      bench.agent('commit', '-qam', 'Again');
    });
    context.expect((await bench.status()).branch).toMatchObject({ stage: 'committed', commits: 2 });
    context.expect(await bench.patch()).toMatch(/Try.*\+in the history.*Again.*\+two/s);
  });

  test('count the earlier commits that a push would send', async (context) => {
    const bench = await workBench(context, { worktree: true, remote: 'origin' });
    bench.addRemote();
    bench.git('commit', '-q', '--allow-empty', '-m', 'Private');
    put((await bench.prepare()).folder, { 'a.txt': 'two\n' });
    await bench.commit();
    context.expect((await bench.status()).branch).toMatchObject({ commits: 1, earlier: 1 });
  });

  test("count none of upstream's work after a rebase", async (context) => {
    const bench = await inWorktree(context);
    await bench.turn(() => put(bench.folder, { 'a.txt': 'two\n' }));
    await bench.commit();
    put(bench.repo, { 'theirs.txt': 'theirs\n' });
    for (const args of [
      ['add', '-A'],
      ['commit', '-qm', 'Theirs'],
      ['push', '-q', 'origin', 'main'],
    ])
      bench.git(...args);
    await bench.turn(() => bench.agent('rebase', '-q', 'origin/main'));
    const changes = { paths: ['a.txt'] };
    context.expect(await bench.status()).toMatchObject({ changes, branch: { commits: 1, changes } });
    context.expect(await bench.patch()).not.toContain('theirs');
  });

  test('keep a merge and the commits of a branch that an agent has renamed', async (context) => {
    const bench = await inWorktree(context);
    await bench.turn(
      () => bench.agent('branch', '-m', 'fix') + bench.agent('commit', '-q', '--allow-empty', '-m', 'Mine'),
    );
    await bench.prepare();
    context.expect((await bench.status()).branch.reason).toContain('The worktree is on fix');
    context.expect(bench.agent('log', '-1', '--format=%s')).toBe('Mine');
  });

  test('see a tracked file come back that an ignore rule matches', async (context) => {
    const bench = await inWorktree(context, { files: { '.gitignore': 'dist\n', 'dist/a.js': 'old\n' } });
    await bench.turn(() => rmSync(join(bench.folder, 'dist'), { recursive: true }));
    context
      .expect((await bench.turn(() => put(bench.folder, { 'dist/a.js': 'new\n' }))).changes.paths)
      .toEqual(['dist/a.js']);
    context.expect(bench.git('show', '--format=', '--name-status', await bench.commit())).toBe('M\tdist/a.js');
  });

  test('ask the remote when a push reports a failure', async (context) => {
    const bench = await inWorktree(context);
    await bench.turn(() => put(bench.folder, { 'a.txt': 'two\n' }));
    const id = await bench.commit();
    bench.git('config', 'remote.origin.receivepack', 'f() { git receive-pack "$1"; exit 1; }; f');
    await bench.push(id);
    context.expect(bench.remote('rev-parse', 'roomful/r1')).toBe(id);
    rmSync(join(bench.root, 'remote.git'), { recursive: true });
    await context
      .expect(bench.push(id))
      .rejects.toThrow('origin does not answer, so it may or may not have the commit');
  });

  test('leave out a new file that is too large, by name', async (context) => {
    const bench = await inWorktree(context);
    await bench.turn(() => {
      put(bench.folder, { 'a.txt': 'two\n', dump: '' });
      truncateSync(join(bench.folder, 'dump'), 2 ** 30);
    });
    context.expect((await bench.status()).leftOut).toEqual([{ why: 'large', files: 1, paths: ['dump'] }]);
    context.expect(bench.git('ls-tree', '--name-only', await bench.commit())).toBe('a.txt');
  });

  test('name a change to a file that git is told not to look at', async (context) => {
    const bench = await inWorktree(context, { setup: 'git update-index --assume-unchanged a.txt' });
    await bench.turn(() => put(bench.folder, { 'a.txt': 'two\n' }));
    context
      .expect(await bench.status())
      .toMatchObject({ leftOut: [{ why: 'flagged', paths: ['a.txt'] }], branch: { stage: 'clean' } });
  });
});

describe.concurrent('an unfinished operation', () => {
  async function diverged(context) {
    const bench = await inWorktree(context);
    put(bench.repo, { 'a.txt': 'theirs\n', 'theirs.txt': 'theirs\n' });
    bench.git('add', '-A');
    bench.git('commit', '-qm', 'Theirs');
    await bench.turn(() => put(bench.folder, { 'a.txt': 'ours\n' }));
    const ours = await bench.commit();
    const failing = (...args: string[]) => context.expect(() => bench.agent(...args)).toThrow();
    return Object.assign(bench, { ours, failing });
  }

  test.for([true, false])('a merge that is resolved gets both parents (staged: %s)', async (staged, context) => {
    const { expect } = context;
    const bench = await diverged(context);
    await bench.turn(() => bench.failing('merge', 'main'));
    expect((await bench.status()).branch.reason).toContain('These have conflicts: a.txt');
    await expect(bench.undo(2)).rejects.toThrow(/Nothing was undone.*git merge --abort/);
    await bench.turn(() => {
      put(bench.folder, { 'a.txt': 'both\n' });
      if (staged) bench.agent('add', 'a.txt');
    });
    const theirs = bench.git('rev-parse', 'main');
    expect((await bench.status()).branch).toMatchObject({
      merges: [theirs],
      changes: { paths: ['a.txt', 'theirs.txt'] },
    });
    expect(bench.git('log', '-1', '--format=%P', await bench.commit())).toBe(`${bench.ours} ${theirs}`);
    expect(bench.agent('status', '--porcelain')).toBe('');
    expect(existsSync(join(bench.repo, '.git/worktrees/roomful-r1/MERGE_HEAD'))).toBe(false);
  });

  test('a merge that changes no file is still offered', async (context) => {
    const bench = await diverged(context);
    await bench.turn(() => bench.agent('merge', '-s', 'ours', '--no-commit', 'main'));
    context.expect(bench.git('log', '-1', '--format=%P', await bench.commit()).split(' ')).toHaveLength(2);
  });

  test.for([
    ['`git rebase`', ({ failing }) => failing('rebase', 'main')],
    ['`git rebase`', ({ failing }) => failing('rebase', '--apply', 'main')],
    ['`git cherry-pick`', ({ failing }) => failing('cherry-pick', 'main')],
    ['`git revert`', ({ agent }) => agent('revert', '--no-commit', 'HEAD')],
    ['`git am`', ({ agent, failing, root }) => failing('am', agent('format-patch', '-1', '-o', root, 'main'))],
    ['`git bisect`', ({ agent }) => agent('bisect', 'start')],
    ['on no branch', ({ agent }) => agent('switch', '-q', '--detach')],
    ['on other', ({ agent }) => agent('switch', '-qc', 'other')],
    [
      'These have conflicts',
      ({ agent, failing, folder }) => {
        put(folder, { 'a.txt': 'stashed\n' });
        agent('stash');
        put(folder, { 'a.txt': 'later\n' });
        agent('commit', '-qam', 'Later');
        failing('stash', 'pop');
      },
    ],
  ])('is refused as %s, and keeps the worktree', async ([name, begin], context) => {
    const bench = await diverged(context);
    await bench.turn(() => begin(bench));
    const tip = bench.git('rev-parse', 'roomful/r1');
    await context.expect(bench.commit()).rejects.toThrow(name);
    await context.expect(bench.push(bench.ours)).rejects.toThrow(name);
    context.expect(bench.git('rev-parse', 'roomful/r1')).toBe(tip);
    context.expect(await bench.work.finish(bench.site)).toEqual({ kept: true });
  });
});

describe.concurrent('a long diff', () => {
  const lines = (count: number) => 'a line of some length, to fill the space\n'.repeat(count);

  test('leaves out generated files first, and names each', async (context) => {
    const { expect } = context;
    const { repo, git, work, site, prepare } = await workBench(context);
    put(repo, { 'package-lock.json': lines(3000), 'src/large.js': lines(4000), 'src/z.js': 'the fault\n' });
    git('add', '-A');
    git('commit', '-qm', 'Second');
    await prepare();
    const { patch, cut } = await work.show(site, { to: 'HEAD' });
    expect(cut).toEqual({ files: 1, paths: ['package-lock.json'] });
    expect(patch).toMatch(/left out:\n {2}"package-lock.json"\n.*b\/src\/large\.js.*\+the fault\n$/s);
  });

  test.for([true, false])(
    'of 28 MB is posted cut, and its seal covers all of it (worktree: %s)',
    async (worktree, context) => {
      const { expect } = context;
      const bench = await workBench(context, { worktree });
      const { folder } = await bench.prepare();
      await bench.turn(() => put(folder, { 'data.csv': lines(700_000), 'a.txt': 'two\n' }));
      const { seal, patches } = await bench.work.diff(bench.site);
      expect(patches[0]).toMatchObject({
        cut: { paths: ['data.csv'] },
        body: expect.stringMatching(/"data.csv".*\+two/s),
      });
      put(folder, { 'data.csv': `${lines(700_000)}one more\n` });
      expect((await bench.status()).seal).not.toBe(seal);
    },
  );

  test('is saved only when it is to be posted', async (context) => {
    const bench = await inWorktree(context);
    await bench.turn(() => put(bench.folder, { 'a.txt': lines(100) }));
    await bench.status();
    await bench.work.show(bench.site);
    context.expect(existsSync(join(bench.root, 'home/rooms/r1/sent'))).toBe(false);
  });
});
