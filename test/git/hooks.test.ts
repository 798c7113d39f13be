import { execFileSync } from 'node:child_process';
import { chmodSync, existsSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { describe, test } from 'vitest';
import { never, put, text, workBench } from '../hosts/test-workspace.ts';

function hook(folder: string, path: string, script: string) {
  put(folder, { [path]: `#!/bin/sh\n${script}\n` });
  chmodSync(join(folder, path), 0o755);
}

describe.concurrent('commit hooks', () => {
  test("a formatter sees only the room's change, is run until it passes, and is undone with the turn", async (context) => {
    const { expect } = context;
    const files = { 'a.txt': 'one\n', 'b.txt': 'two\n' };
    const bench = await workBench(context, { files, worktree: true, setup: 'echo local >> b.txt' });
    const { repo, git, work, site, turn } = bench;
    const format = `unset GIT_DIR GIT_INDEX_FILE; git stash store "$(git stash create)"; git tag made-by-hook
      for f in $(git diff --cached --name-only); do echo "staged $f"; grep -q '[a-z]' $f && sed -i 's/.*/\\U&/' $f && bad=1; done
      exit \${bad:-0}`;
    hook(repo, '.git/hooks/pre-commit', format);
    const { folder, hooks } = await bench.prepare();
    expect(hooks).toEqual(['pre-commit']);
    expect(await work.preCommit(site, never)).toBeUndefined();

    await turn(() => put(folder, { 'a.txt': 'uno\n' }));
    const result = await work.preCommit(site, never);
    expect(result).toMatchObject({ passed: true, output: 'staged a.txt', fixed: { paths: ['a.txt'] } });
    expect((await bench.status()).version).toBe(result.version);
    expect([git('tag'), git('stash', 'list'), bench.gitIn(folder, 'diff', '--cached')]).toEqual(['', '', '']);
    expect(await work.undo(site, { direction: 'undo', turn: 1 })).toMatchObject({ outcome: 'done' });
    expect(text(folder, 'a.txt')).toBe('one\n');
    await bench.redo(1);
    expect(git('show', `${await bench.commit()}:a.txt`)).toBe('UNO');
  });

  test('may rewrite or refuse the message', async (context) => {
    const { expect } = context;
    const bench = await workBench(context, { worktree: true });
    const { repo, work, site } = bench;
    hook(repo, '.git/hooks/prepare-commit-msg', 'echo "\nRefs: $2" >> "$1"');
    hook(repo, '.git/hooks/commit-msg', 'grep -q "^fix: " "$1" || { echo "needs a type"; exit 3; }');
    const { folder } = await bench.prepare();
    put(folder, { 'a.txt': 'two\n' });
    expect(await work.messageHooks(site, 'fix: $(it) é', never)).toEqual({
      outcome: 'accepted',
      message: 'fix: $(it) é\n\nRefs: message',
    });
    expect(await work.messageHooks(site, 'Fix it', never)).toEqual({
      outcome: 'refused',
      hook: 'commit-msg',
      how: 'exited with code 3',
      output: 'needs a type',
    });
    await expect(work.messageHooks(site, 'fix: it', never, undefined, true)).rejects.toThrow('no longer has a sandbox');
  });

  const SAYS = 'echo "from $(cat a.txt)"; exit 1';
  test.for([
    ['core.hooksPath', { 'tools/pre-commit': SAYS }, ({ git }) => git('config', 'core.hooksPath', 'tools')],
    ['husky', { '.husky/pre-commit': SAYS }, ({ git }) => git('config', 'core.hooksPath', '.husky/_')],
    [
      'husky in a sub-folder',
      { 'web/.husky/pre-commit': SAYS },
      ({ git }) => git('config', 'core.hooksPath', 'web/.husky/_'),
    ],
    [
      'husky 8, whose install has not run',
      { '.husky/pre-commit': `. "$(dirname -- "$0")/_/husky.sh"\ngit rev-parse main >/dev/null\n${SAYS}` },
      ({ git }) => git('config', 'core.hooksPath', '.husky'),
    ],
    ['a link', { 'tools/lint': SAYS }, ({ repo }) => symlinkSync('../../tools/lint', `${repo}/.git/hooks/pre-commit`)],
  ])('are found through %s', async ([, scripts, install], context) => {
    const bench = await workBench(context, { worktree: true });
    for (const [path, script] of Object.entries(scripts)) hook(bench.repo, path, script);
    bench.git('add', '-A');
    bench.git('commit', '-qm', 'Add a hook');
    install(bench);
    put((await bench.prepare()).folder, { 'a.txt': 'the room\n' });
    context.expect(await bench.work.preCommit(bench.site, never)).toMatchObject({
      passed: false,
      how: 'exited with code 1',
      output: 'from the room',
    });
  });

  test('are left alone with `hooks: false`', async (context) => {
    const bench = await workBench(context, { worktree: true, hooks: false });
    hook(bench.repo, '.git/hooks/pre-commit', `touch ${bench.root}/ran`);
    const { folder, hooks } = await bench.prepare();
    put(folder, { 'a.txt': 'two\n' });
    await bench.work.preCommit(bench.site, never);
    context.expect([hooks, existsSync(join(bench.root, 'ran'))]).toEqual([undefined, false]);
  });
});

test("a commit is signed with the host's key, and is never left unsigned", async (context) => {
  const { expect } = context;
  const bench = await workBench(context, { worktree: true });
  const { root, repo, git } = bench;
  const settings = { 'commit.gpgSign': 'yes', 'gpg.format': 'ssh', 'user.signingKey': '../key' };
  for (const [key, value] of Object.entries(settings)) git('config', key, value);
  const { folder } = await bench.prepare();
  put(folder, { 'a.txt': 'two\n' });
  await expect(bench.commit()).rejects.toThrow(/^Nothing was committed\. .* could not sign this one/);

  execFileSync('ssh-keygen', ['-q', '-t', 'ed25519', '-N', '', '-f', join(root, 'key')]);
  put(repo, { signers: `roomful@localhost ${text(root, 'key.pub')}` });
  const id = await bench.commit();
  expect(git('-c', 'gpg.ssh.allowedSignersFile=signers', 'log', '-1', '--format=%G? %GS', id)).toBe(
    'G roomful@localhost',
  );
});
