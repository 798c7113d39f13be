import { chmodSync, existsSync, renameSync, rmSync, symlinkSync, truncateSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, test } from 'vitest';
import { pathsOverLimit } from '../../../src/hosts/git/versions/size-limits.ts';
import { MAX_TEXT_BYTES } from '../../../src/hosts/workspace-ops.ts';
import { contents, never, put, text, workBench } from '../test-workspace.ts';

describe.concurrent('a room that works in place', { timeout: 120_000 }, () => {
  test("undoes a turn exactly, and leaves the user's own work and git alone", async (context) => {
    const { expect } = context;
    const names = ['a.txt', 'mine', 'staged', 'gone', 'run', 'file', 'dir/x', ':(glob)*', '-rf', 'kept.log'];
    const rules = { '.gitattributes': '* text=auto eol=lf ident\n', '.gitignore': '.env\n*.log\n' };
    const files = { ...Object.fromEntries(names.map((name) => [name, `${name}\n`])), ...rules };
    const { repo, git, work, site, turn, prepare, undo, redo } = await workBench(context, { files });
    put(repo, { staged: 'staged by me\n' });
    git('add', 'staged');
    put(repo, { mine: 'mine\n2\n', 'a.txt': '$Id: x $\r\nb\n', bin: Buffer.from([0, 255, 13, 10]), '.env': 'KEY=1' });
    const odd = Buffer.from(`${repo}/caf\xe9\n\t.txt`, 'latin1');
    writeFileSync(odd, 'odd');
    symlinkSync('a.txt', join(repo, 'link'));
    chmodSync(join(repo, 'gone'), 0o600);
    const own = () => [...['index', 'HEAD', 'config'].map((name) => text(repo, `.git/${name}`)), git('log', '--all')];
    const [before, gitBefore] = [contents(repo), own()];
    expect(await prepare()).toEqual({ folder: repo, git: true });

    const first = await turn(() => {
      for (const name of ['gone', 'link', 'file', 'dir', '-rf']) rmSync(join(repo, name), { recursive: true });
      rmSync(odd);
      put(repo, { 'a.txt': 'new\n', bin: Buffer.from([0, 1]), 'new/deep/n': 'n', 'file/y': 'y', dir: 'd', link: 'l' });
      put(repo, { ':(glob)*': 'magic', 'kept.log': 'tracked', '.gitignore': '*.log\nmine\n' });
      chmodSync(join(repo, 'run'), 0o755);
    });
    expect(first.changes.paths).toEqual(expect.arrayContaining(['kept.log', 'run', 'gone', 'new/deep/n']));
    git('gc', '-q', '--prune=now');
    // As if an earlier undo had been cut off.
    rmSync(join(repo, 'new/deep/n'));
    put(repo, { '-rf': '-rf\n', '.roomful-undo': 'half' });
    const undone = await undo(1);
    expect(undone).toMatchObject({ outcome: 'done', version: first.before, left: { files: 0 } });
    expect(contents(repo)).toEqual(before);
    expect(await undo(1)).toEqual(undone);
    await redo(1);
    expect([text(repo, 'file/y'), text(repo, 'dir'), text(repo, 'gone')]).toEqual(['y', 'd', undefined]);
    await undo(1);
    expect(contents(repo)).toEqual(before);
    expect((await work.diff(site)).changes).toBeUndefined();
    expect(own()).toEqual(gitBefore);
  });

  test('shows only its own files, and names those that stop an undo', async (context) => {
    const { expect } = context;
    const files = { 'app/a': '1\n', 'app/b': '1\n', 'app/lib/c': '1\n', outside: '1\n' };
    const bench = await workBench(context, { files, sub: 'app', home: 'the shop/app/my [home]' });
    const { root, repo, work, site, turn, patch, undo } = bench;
    const app = join(repo, 'app');
    put(app, { a: '1\nmine\n', 'my [home]/.env': 'TOKEN=1' });
    await turn(() => put(app, { a: '1\nmine\nroom\n', 'lib/c': '2\n', '../outside': '2\n', 'my [home]/log': 'x' }));
    put(app, { b: 'by the user\n' });
    expect((await turn(() => {})).changes).toBeUndefined();
    expect((await work.diff(site)).changes).toEqual({
      files: 3,
      added: 3,
      removed: 2,
      paths: ['a', 'lib/c', '../outside'],
    });

    renameSync(join(app, 'lib'), join(root, 'elsewhere'));
    symlinkSync(join(root, 'elsewhere'), join(app, 'lib'));
    const asked = await work.undo(site, { direction: 'undo', turn: 1 });
    expect(asked).toMatchObject({ outcome: 'ask', edited: { paths: ['lib/c'] } });
    expect([text(app, 'a'), text(root, 'elsewhere/c')]).toEqual(['1\nmine\nroom\n', '2\n']);
    expect((await undo(1)).left.paths).toEqual(['lib/c']);
    expect([text(app, 'a'), text(repo, 'outside'), text(root, 'elsewhere/c')]).toEqual(['1\nmine\n', '1\n', '2\n']);
    await expect(undo(2)).rejects.toThrow('Turn 2 has no checkpoint');

    await turn(() => put(app, { long: `${'é'.repeat(50)}\n`.repeat(3000) }));
    expect(await work.show(site)).toEqual({
      patch: expect.stringMatching(/cut to 200 kB.*"long"/s),
      cut: { files: 1, paths: ['long'] },
    });
    expect(Buffer.byteLength(await patch())).toBeGreaterThan(300_000);
  });

  test('leaves out nested repositories and huge files, and does not take them for new later', async (context) => {
    const { expect } = context;
    const { repo, git, turn, undo } = await workBench(context, { files: {}, init: ['--object-format=sha256'] });
    git('init', '-q', 'nested');
    put(repo, { 'nested/x': 'x', huge: '' });
    truncateSync(join(repo, 'huge'), 2 ** 30);
    expect((await turn(() => put(repo, { small: 's\n' }))).changes.paths).toEqual(['small']);
    await undo(1);
    expect(existsSync(join(repo, 'small'))).toBe(false);
    const shrunk = await turn(() => truncateSync(join(repo, 'huge'), 5));
    expect(shrunk.changes).toMatchObject({ files: 0, unheld: { paths: ['huge'] } });
    expect((await undo(2)).left.paths).toEqual(['huge']);
    expect(existsSync(join(repo, 'huge'))).toBe(true);
  });

  test('leaves out the folder that holds too many new files, and not its neighbours', ({ expect }) => {
    const many = Array.from({ length: 6000 }, (_, n) => ({ path: `web/node_modules/p${n % 50}/${n}.js`, size: 1 }));
    expect(pathsOverLimit([...many, { path: 'web/app.js', size: 1 }, { path: 'README', size: 1 }])).toEqual([
      'web/node_modules/',
    ]);
    expect(pathsOverLimit(many.slice(0, 5000))).toEqual([]);
  });

  test('shows a commit or a range, and takes no name for an option', async (context) => {
    const { expect } = context;
    const { root, repo, git, work } = await workBench(context);
    const site = { room: 'r2', folder: repo };
    put(repo, { 'a.txt': 'two\n' });
    git('commit', '-qam', 'Second');
    const [first, second] = git('log', '--reverse', '--format=%h').split('\n');
    expect(await work.show(site, { to: first })).toEqual({
      id: first,
      patch: expect.stringMatching(/First.*\+one/s),
    });
    expect(await work.show(site, { from: 'HEAD~1', to: 'main' })).toMatchObject({ id: `${first}..${second}` });
    await expect(work.show(site, { to: `--output=${root}/x` })).rejects.toThrow('There is no commit "--output=');
    await expect(work.show(site, { to: 'abc1234' })).rejects.toThrow('There is no commit "abc1234"');
    await expect(work.prepare({ room: 'r3', folder: 'shop' }, never)).rejects.toThrow('not the full path');
  });

  test('reads and writes text inside the folder only', async (context) => {
    const { expect } = context;
    const { root, repo, work, site } = await workBench(context, { files: null });
    put(root, { secret: 's' });
    put(repo, {
      'bom.md': '\ufeffBrief',
      'long.md': 'x'.repeat(MAX_TEXT_BYTES + 1),
      wide: Buffer.from('hi', 'utf16le'),
    });
    symlinkSync(root, join(repo, 'out'));
    await work.write(site, 'docs/plan.md', 'Plan');
    const read = (path: string) => work.read(site, path).catch((error) => error.message);
    expect(
      await Promise.all(['docs/plan.md', 'bom.md', 'none', 'out/secret', 'long.md', 'docs', 'wide'].map(read)),
    ).toEqual([
      'Plan',
      'Brief',
      undefined,
      'out/secret is outside the workspace.',
      'long.md is larger than the limit of 200 kB.',
      'docs is not a file.',
      'wide is not UTF-8 text. Save it as UTF-8.',
    ]);
    for (const path of ['../x', 'out/x', '.git/config', '.claude/settings.json']) {
      await expect(work.write(site, path, 'x')).rejects.toThrow('outside the workspace, or among the settings');
    }
  });
});
