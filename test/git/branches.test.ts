import { chmodSync, existsSync, renameSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { describe, test } from 'vitest';
import { pushProblem } from '../../src/hosts/git/remote/failures.ts';
import { trustedCopy } from '../../src/hosts/git/trusted-copy.ts';
import { changedSetup } from '../../src/hosts/local/setup-changes.ts';
import { never, put, text } from '../hosts/test-workspace.ts';
import { remoteBench } from './remote-bench.ts';

describe.concurrent('a room that starts from the remote', { timeout: 120_000 }, () => {
  test("has a colleague's merged work, moves nothing of the user's, and starts afresh after a merge", async (context) => {
    const { expect } = context;
    const bench = await remoteBench(context, { start: { kind: 'base' } });
    const { root, repo, git, origin, work, site, colleague, prepare } = bench;
    const stale = git('rev-parse', 'HEAD');
    colleague('main', { 'b.txt': 'merged\n' });
    git('config', '--add', 'remote.origin.fetch', '+refs/heads/*:refs/heads/mirror/*');

    renameSync(join(root, 'remote.git'), join(root, 'away.git'));
    await expect(prepare()).rejects.toThrow('There is no repository at origin');
    await expect(work.status(site)).rejects.toThrow('worktree or branch is missing');
    renameSync(join(root, 'away.git'), join(root, 'remote.git'));
    const [{ folder, ...checkout }, other] = await Promise.all([
      prepare(),
      work.prepare({ ...site, room: 'r2' }, never),
    ]);
    expect(checkout).toEqual({ git: true, branch: 'roomful/r1', base: 'main' });
    expect([text(folder, 'b.txt'), text(other.checkout.folder, 'b.txt')]).toEqual(['merged\n', 'merged\n']);
    expect([git('rev-parse', 'HEAD'), text(repo, 'b.txt'), text(repo, '.git/FETCH_HEAD')]).toEqual([
      stale,
      undefined,
      undefined,
    ]);
    expect(git('for-each-ref', '--format=%(refname:short)').split('\n')).toEqual([
      'main',
      'roomful/r1',
      'roomful/r2',
      'origin/main',
    ]);

    put(folder, { 'c.txt': 'own\n' });
    await bench.push(await bench.commit());
    const squashed = colleague('main', { 'c.txt': 'own\n' });
    await work.finish(site);
    site.start = { kind: 'base', base: 'main', branch: 'roomful/r1-2', round: 2 };
    expect(await prepare()).toMatchObject({ remoteBranch: 'roomful/r1-2' });
    put(folder, { 'd.txt': 'more\n' });
    await bench.push(await bench.commit());
    expect(origin('rev-parse', 'roomful/r1-2^')).toBe(squashed);

    put(folder, { 'e.txt': 'not committed\n' });
    site.start = { ...site.start, branch: 'roomful/r1-3', round: 3 };
    expect((await work.prepare(site, never)).notes).toEqual([expect.stringContaining('work that was never pushed')]);
    expect(text(folder, 'e.txt')).toBe('not committed\n');
  });

  test('works on a branch from a shallow clone of another, and counts only its own work', async (context) => {
    const { expect } = context;
    const bench = await remoteBench(context, { start: { kind: 'branch', branch: 'fix/topic', base: 'main' } });
    const { root, repo, gitIn, origin, work, site, colleague, status } = bench;
    colleague('fix/topic', { 'topic.txt': 'theirs\n' }, 'main');
    colleague('main', { 'b.txt': 'merged\n' });
    rmSync(repo, { recursive: true });
    gitIn(root, 'clone', '-q', '--depth=1', `file://${root}/remote.git`, repo);
    const problem = (branch: string, base = 'main') =>
      work.branchProblem({ ...site, start: { kind: 'branch', branch, base } }, never);
    expect(await problem('topic')).toContain('origin has no branch topic');
    expect(await problem('main', 'develop')).toContain('main is the default branch of origin');

    const { folder } = await bench.prepare();
    expect(await status()).toMatchObject({ branch: { stage: 'clean' } });
    put(folder, { 'own.txt': 'own\n' });
    const own = { files: 1, added: 1, removed: 0, paths: ['own.txt'] };
    const first = await bench.commit();
    colleague('fix/topic', { 'topic.txt': 'theirs again\n' });
    await expect(bench.push(first)).rejects.toThrow(
      'Nothing was pushed. Someone else has pushed to fix/topic. `/room sync`',
    );

    const { came, merging } = await bench.sync();
    expect(came.map(({ name, commits }) => [name, commits])).toEqual([
      ['fix/topic', 1],
      ['main', 1],
    ]);
    expect([merging, text(folder, 'b.txt'), text(folder, 'topic.txt')]).toEqual([true, 'merged\n', 'theirs again\n']);
    expect((await status()).branch).toMatchObject({ changes: { files: 0 }, sends: { commits: 2, earlier: 0 } });
    const merge = await bench.commit();
    const { changes, branch } = await status();
    expect(branch).toMatchObject({ stage: 'committed', commits: 2, changes: own, takenBack: { files: 0 } });
    expect(changes.paths).not.toContain('b.txt');

    const hook = join(root, 'remote.git/hooks/pre-receive');
    put(root, {
      'remote.git/hooks/pre-receive': '#!/bin/sh\necho "error: GH006: Protected branch update failed"; exit 1\n',
    });
    chmodSync(hook, 0o755);
    await expect(bench.push(merge)).rejects.toThrow('Nothing was pushed. A rule on origin protects fix/topic.');
    rmSync(hook);
    await bench.push(merge);
    expect(origin('for-each-ref', '--format=%(refname:short) %(objectname)')).toMatch(
      new RegExp(`^fix/topic ${merge}\nmain \\w+$`),
    );
  });

  test("runs nothing of a fork's with no sandbox, trusts none of its set-up, and never pushes it", async (context) => {
    const { expect } = context;
    const bench = await remoteBench(context, { setup: 'echo > ran', check: 'echo > ran', trust: true });
    const { repo, work, site, options } = bench;
    put(repo, { '.git/hooks/pre-commit': '#!/bin/sh\necho > ran\n' });
    chmodSync(join(repo, '.git/hooks/pre-commit'), 0o755);
    const commit = bench.colleague('refs/pull/7/head', { '.claude/settings.json': '{"hooks":{}}' }, 'main');
    site.start = { kind: 'commit', commit, ref: 'refs/pull/7/head', fork: true, untrusted: true };
    const { checkout, notes } = await work.prepare(site, never);
    const { folder } = checkout;
    expect(notes).toEqual([expect.stringContaining('`setup` has not run')]);
    put(folder, { 'own.txt': 'own\n' });
    await expect(work.check(site, never)).rejects.toThrow('not trusted');
    await work.preCommit(site, never);
    expect(existsSync(join(folder, 'ran'))).toBe(false);
    expect(await trustedCopy('r1', options)).toBeUndefined();
    expect(changedSetup('claude', { home: options.home, room: 'r1', cwd: folder })).toEqual(['.claude/settings.json']);
    await expect(bench.push(await bench.commit())).rejects.toThrow('comes from a fork');
  });
});

test.for([
  ['- Changes must be made through a pull request.', 'A rule on origin protects topic'],
  ['- GITHUB PUSH PROTECTION\nremote:     - Push cannot contain secrets', 'origin found a secret'],
])("explains GitHub's refusal %j", ([rule, words], { expect }) => {
  const output = `remote: error: GH013: Repository rule violations found for refs/heads/topic.\nremote: ${rule}`;
  expect(pushProblem('origin', 'topic', { passed: false, how: 'exited with 1', output })).toContain(words);
});
