import { existsSync, linkSync, lstatSync, readdirSync, renameSync, rmSync, statSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { makeOutputFolder, outputFolderOf, outputPath } from '../../../src/hosts/workspace/output-folder.ts';
import { tempFolder } from '../../support/folders.ts';
import { until } from '../../support/wait.ts';
import { put, workBench } from '../test-workspace.ts';

async function setUp(t, options = {}) {
  const bench = await workBench(t, options);
  await bench.prepare();
  const output = outputPath(bench.options.home, 'r1');
  makeOutputFolder(output);
  const collect = (path: string) => bench.host.files.collect(bench.site, path);
  const posted = async (path: string) => String(await bench.host.files.read('r1', (await collect(path)).path));
  return { ...bench, output, collect, posted };
}

test('a file is found by its path, by the variable, or by a name that the workspace lacks', async (t) => {
  const { output, collect, posted } = await setUp(t);
  put(output, { 'a.txt': 'result', 'charts/b.svg': 'chart' });

  for (const path of [join(output, 'a.txt'), '$ROOMFUL_OUTPUT/a.txt', `\${ROOMFUL_OUTPUT}/a.txt`])
    expect(await posted(path), path).toBe('result');
  expect(await posted('a.txt')).toBe('one\n');
  expect(await collect('charts/b.svg')).toEqual({ name: 'b.svg', path: 'b.svg' });
  await expect(collect('$ROOMFUL_OUTPUT/c.csv')).rejects.toThrow('does not exist.');
});

test("nothing is posted through a link, from another room's folder, or from git's", async (t) => {
  const { output, repo, options, collect } = await setUp(t);
  put(output, { 'a.csv': 'result', empty: '' });
  put(outputPath(options.home, 'r2'), { 'b.csv': 'theirs' });
  symlinkSync(join(repo, 'a.txt'), join(output, 'outward'));
  symlinkSync('.', join(output, 'here'));
  linkSync(join(repo, '.git/config'), join(output, 'config'));
  const refusals = {
    outward: 'follows none',
    'here/a.csv': 'follows none',
    config: "one of git's own files",
    empty: 'is empty.',
    '../../r2/output/b.csv': 'outside the workspace',
  };
  for (const [name, refusal] of Object.entries(refusals))
    await expect(collect(`$ROOMFUL_OUTPUT/${name}`), name).rejects.toThrow(refusal);
});

test("a secret's name, a hard link and a file that was moved there wait for an approver", async (t) => {
  const { output, repo, collect } = await setUp(t);
  put(repo, { '.env': 'KEY=1' });
  // The folder must be younger than the file, and changed later than it was made, by the file system's coarse clock.
  await until(() => {
    rmSync(output, { recursive: true });
    makeOutputFolder(output);
    return statSync(output).birthtimeMs > statSync(join(repo, '.env')).birthtimeMs;
  });
  renameSync(join(repo, '.env'), join(output, 'moved.txt'));
  linkSync(join(repo, 'a.txt'), join(output, 'linked.txt'));
  await until(() => {
    rmSync(join(output, 'server.pem'), { force: true });
    put(output, { 'server.pem': 'key' });
    return statSync(output).ctimeMs > statSync(output).birthtimeMs;
  });

  expect((await collect('server.pem')).held).toEqual({
    doubt: 'secret',
    source: '$ROOMFUL_OUTPUT/server.pem',
    bytes: 3,
  });
  expect((await collect('linked.txt')).held.doubt).toBe('linked');
  expect((await collect('moved.txt')).held.doubt).toBe('ignored');
});

test('a whole copy needs the approval that its original would', async (t) => {
  const { output, repo, collect, posted, turn } = await setUp(t);
  const originals = { 'conf/server.p12': 'secret', 'users.db': 'people', 'a.txt': 'one\n' };
  put(repo, { ...originals, '.gitignore': '*.db\n' });
  await turn(() => put(output, { key: 'secret', dump: 'people', tracked: 'one\n', own: 'result' }));

  expect((await collect('key')).held.doubt).toBe('secret');
  expect((await collect('dump')).held.doubt).toBe('ignored');
  for (const name of ['tracked', 'own']) expect((await collect(name)).held, name).toBeUndefined();
  expect(await posted('tracked')).toBe('one\n');
});

test.for([true, false])(
  'with the home in the repository and worktree %s, a result is no change',
  async (worktree, t) => {
    const { output, turn, patch, posted } = await setUp(t, { home: 'the shop/.roomful', worktree });

    expect((await turn(() => put(output, { 'a.csv': 'result' }))).changes).toBeUndefined();
    expect(await patch()).toBe('');
    expect(await posted('a.csv')).toBe('result');
  },
);

test('results outlast the end of their room and go with it, and an unused folder goes at the end', async (t) => {
  const { output, work, site, options } = await setUp(t, { worktree: true });
  put(output, { 'a.csv': 'result' });
  makeOutputFolder(outputPath(options.home, 'r2'));

  expect(await work.finish(site)).toEqual({ kept: false });
  await work.finish({ room: 'r2' });
  expect(readdirSync(output)).toEqual(['a.csv']);
  expect(existsSync(outputPath(options.home, 'r2'))).toBe(false);

  await work.forget(site);
  expect(existsSync(output)).toBe(false);
});

test('hard links are locked, and the whole folder if there are too many', () => {
  const [home, outside] = [tempFolder(), tempFolder()];
  const path = outputPath(home, 'r1');
  put(outside, { 'a.txt': 'one' });
  put(path, { 'deep/own.csv': 'result' });
  linkSync(join(outside, 'a.txt'), join(path, 'deep/linked'));
  expect(outputFolderOf(home, 'r1').locked).toEqual([join(path, 'deep/linked')]);

  for (let n = 0; n < 100; n++) linkSync(join(outside, 'a.txt'), join(path, `linked-${n}`));
  expect(outputFolderOf(home, 'r1').locked).toEqual([path]);
});

test('a link in place of the folder is noticed and replaced, and its target is left alone', () => {
  const [path, outside] = [outputPath(tempFolder(), 'r1'), tempFolder()];
  put(outside, { 'a.txt': 'one' });
  const isReplaced = makeOutputFolder(path);
  put(path, { 'a.csv': 'result' });
  expect(isReplaced()).toBe(false);

  renameSync(path, `${path}-old`);
  symlinkSync(outside, path);
  expect(isReplaced()).toBe(true);
  makeOutputFolder(path);
  expect(lstatSync(path).isDirectory()).toBe(true);
  expect(readdirSync(outside)).toEqual(['a.txt']);
});
