import { existsSync, mkdirSync, renameSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { describe, test } from 'vitest';
import { contents, never, put, text } from '../hosts/test-workspace.ts';
import { remoteBench } from './remote-bench.ts';

describe.concurrent('a sync', { timeout: 120_000 }, () => {
  test('keeps uncommitted work, writes files as a checkout does, survives a crash, and can be undone', async (context) => {
    const { expect } = context;
    const bench = await remoteBench(context, {
      files: {
        'a.txt': '1\n2\n3\n4\n5\n',
        'old.txt': 'old\n',
        '.gitattributes': '*.bat eol=crlf\n',
        '.gitignore': '.env\n',
      },
    });
    const { root, git, site, colleague, status } = bench;
    const { folder } = await bench.prepare();
    const start = git('rev-parse', 'roomful/r1');
    put(folder, { 'a.txt': 'own\n2\n3\n4\n5\n', '.env': 'SECRET=1\n' });
    const before = contents(folder);
    colleague('main', { '.env': 'EXAMPLE=1\n' });
    await expect(bench.sync()).rejects.toThrow(
      'Nothing was merged. The merge would overwrite what no commit would hold: ".env"',
    );

    const main = colleague('main', {
      '.env': null,
      'a.txt': '1\n2\n3\n4\ntheirs\n',
      'old.txt': null,
      'new "é".bat': 'run\n',
    });
    const { request, ...synced } = await bench.sync();
    expect(synced).toMatchObject({ merging: false, came: [{ name: 'main', commits: 2 }], changes: { files: 3 } });
    expect([text(folder, 'a.txt'), text(folder, 'new "é".bat')]).toEqual(['own\n2\n3\n4\ntheirs\n', 'run\r\n']);

    // As if the host had died between the files and the branch.
    renameSync(
      join(root, `home/rooms/r1/git/syncs/${request.turn}.json`),
      join(root, 'home/rooms/r1/git/syncing.json'),
    );
    git('update-ref', 'refs/heads/roomful/r1', start);
    await bench.restart();
    expect(await bench.work.merge(site, request, never)).toEqual(synced);
    const own = { files: 1, added: 1, removed: 1 };
    expect(await status()).toMatchObject({ changes: own, branch: { changes: own, merges: [] } });
    expect(git('rev-parse', 'roomful/r1')).toBe(main);

    await bench.undo(request.turn);
    expect([contents(folder), git('rev-parse', 'roomful/r1')]).toEqual([before, start]);
    expect((await status()).changes).toMatchObject(own);
    await bench.redo(request.turn);
    await bench.commit();
    expect(git('rev-parse', 'roomful/r1^@')).toBe(main);
    expect(await bench.undo(request.turn)).toMatchObject({ restored: { files: 0 }, left: { files: 3 } });
  });

  test('runs no merge driver, blocks Commit while markers are left, and counts only their resolution', async (context) => {
    const { expect } = context;
    const bench = await remoteBench(context, {
      files: { 'a.txt': 'one\n', 'gone.txt': 'x\n', '.gitattributes': '* merge=own\n' },
    });
    const { root, git, gitIn, origin, colleague, status } = bench;
    const driver = `[merge]\ndefault = own\n[merge "own"]\ndriver = touch ${root}/ran\n`;
    put(root, { 'user/.gitconfig': driver });
    const { folder } = await bench.prepare();
    put(folder, { 'a.txt': 'ours\n', 'gone.txt': 'kept\n' });
    const pushed = await bench.commit();
    await bench.push(pushed);
    const main = colleague('main', { 'a.txt': 'theirs\n', 'gone.txt': null, 'b.txt': 'merged\n' });

    expect(await bench.sync()).toMatchObject({
      merging: true,
      conflicts: { paths: ['a.txt'] },
      unmarked: { paths: ['gone.txt'] },
    });
    expect(text(folder, 'a.txt')).toBe('<<<<<<< room\nours\n=======\ntheirs\n>>>>>>> incoming\n');
    expect(gitIn(folder, 'show', ':2:a.txt', ':3:a.txt')).toBe('ours\ntheirs');
    expect((await status()).branch).toMatchObject({ stage: 'blocked', reason: expect.stringContaining('a.txt') });

    put(folder, { 'a.txt': 'both\n' });
    expect(await status()).toMatchObject({
      changes: { paths: ['a.txt', 'gone.txt'] },
      branch: { merges: [main], changes: { paths: ['a.txt'] }, unmarked: { paths: ['gone.txt'] } },
    });
    await bench.push(await bench.commit());
    expect(origin('rev-parse', 'roomful/r1^@').split('\n')).toEqual([pushed, main]);
    expect(existsSync(join(root, 'ran'))).toBe(false);

    const theirs = colleague('roomful/r1', { 'c.txt': 'a suggestion\n' });
    expect(await bench.sync()).toMatchObject({ merging: false, came: [{ of: 'branch' }] });
    expect(await status()).toMatchObject({
      changes: { paths: ['a.txt', 'gone.txt'] },
      branch: { stage: 'pushed', commit: theirs },
    });
    expect(git('fsck', '--no-dangling')).toBe('');
  });

  test.for([
    ['branch', { kind: 'branch', branch: 'topic', base: 'main' }, 'topic'],
    ['base', { kind: 'base', base: 'main' }, 'main'],
  ] as const)('never brings back what a force-push took off the %s', async ([kind, start, name], context) => {
    const { expect } = context;
    const bench = await remoteBench(context, { start });
    const { origin, colleague } = bench;
    const clean = origin('rev-parse', 'main');
    colleague(name, { 'key.txt': 'secret\n' }, 'main');
    const { folder } = await bench.prepare();
    put(folder, { 'own.txt': 'own\n' });
    const own = await bench.commit();
    origin('update-ref', `refs/heads/${name}`, clean);
    if (kind === 'branch') await expect(bench.push(own)).rejects.toThrow('Someone has taken commits off topic');

    const head = colleague(name, { 'yarn.lock': 'new\n' });
    expect(await bench.sync()).toMatchObject({
      came: [{ name, commits: 1, dropped: { commits: 1, tip: own } }],
      outdated: { paths: ['yarn.lock'] },
    });
    const commit = await bench.commit();
    await bench.push(commit);
    expect(origin('rev-parse', `${commit}^@`)).toBe(head);
    expect(origin('ls-tree', '--name-only', commit)).toBe('a.txt\nown.txt\nyarn.lock');
  });

  test('downloads LFS files and what a partial clone lacks, and keeps a checkout sparse and `setup` out', async (context) => {
    const { expect } = context;
    const lines = '1\n2\n3\n4\n5\n6\n';
    const bench = await remoteBench(context, {
      files: {
        'app/a.txt': lines,
        'app/lock': lines,
        'far/b.txt': 'far\n',
        '.gitattributes': '*.bin filter=lfs -text\n',
      },
      setup: 'echo by setup >> app/lock',
    });
    const { root, repo, git, gitIn, origin, colleague, status } = bench;
    const url = `file://${root}/remote.git`;
    origin('config', 'uploadpack.allowFilter', 'true');
    rmSync(repo, { recursive: true });
    gitIn(root, 'clone', '-q', '--filter=blob:none', '--sparse', url, repo);
    git('sparse-checkout', 'set', 'app');
    mkdirSync(join(root, 'user'), { recursive: true });
    gitIn(join(root, 'colleague'), 'remote', 'set-url', 'origin', url);
    gitIn(join(root, 'colleague'), 'lfs', 'install');
    const { folder } = await bench.prepare();
    put(folder, { 'app/a.txt': `own\n${lines}` });
    await bench.commit();
    const theirs = {
      'app/a.txt': `${lines}theirs\n`,
      'app/lock': `theirs\n${lines}`,
      'far/b.txt': 'changed\n',
      'app/big.bin': 'content\n',
    };
    colleague('main', theirs);

    await bench.sync();
    const files = ['app/a.txt', 'app/big.bin', 'far/b.txt'].map((name) => text(folder, name));
    expect(files).toEqual([`own\n${lines}theirs\n`, 'content\n', undefined]);
    expect(await status()).toMatchObject({
      changes: { paths: ['app/a.txt'] },
      leftOut: [],
      branch: { changes: { files: 0 } },
    });
    await bench.push(await bench.commit());
    expect(origin('diff', '--name-only', 'main', 'roomful/r1')).toBe('app/a.txt');
  });
});
