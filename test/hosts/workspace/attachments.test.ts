import { execFileSync } from 'node:child_process';
import { mkdirSync, readdirSync, realpathSync, statSync, symlinkSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { Readable } from 'node:stream';
import { expect, test } from 'vitest';
import { localFiles } from '../../../src/hosts/workspace/attachments.ts';
import { tempFolder } from '../../support/folders.ts';

const PNG = Buffer.from(
  '89504e470d0a1a0a0000000d494844520000000100000001080600000000000000000000004944415400000000',
  'hex',
);
const site = { room: 'r1' };

/** The workspace is reached through a link, and has a neighbour whose name begins like its own. */
function setUp() {
  const root = tempFolder();
  for (const folder of ['shop/sub', 'shop-secrets']) mkdirSync(join(root, folder), { recursive: true });
  for (const file of ['shop/a.txt', 'shop/..dots', 'shop-secrets/key']) writeFileSync(join(root, file), file);
  symlinkSync('shop', join(root, 'current'));
  const files = localFiles(
    join(root, 'home'),
    () => realpathSync(join(root, 'current')),
    async () => undefined,
  );
  const save = (name: string, content: Buffer = Buffer.from('x')) => files.save('r1', name, Readable.from([content]));
  return { root, files, save, folder: join(root, 'home/rooms/r1/files') };
}

test.for([
  ['../../etc/passwd', 'passwd'],
  ['C:\\logs\\app.log', 'app.log'],
  ['..', '_'],
  ['', 'file'],
  ['.env', '_env'],
  ['-rf $(x)\n\0.sh', '_rf_x_.sh'],
  ['CLAUDE.md', '_CLAUDE.md'],
  ['रिपोर्ट e\u0301.txt', 'रिपोर्ट_é.txt'],
  [`${'長'.repeat(300)}.log`, `${'長'.repeat(56)}.log`],
])('an attachment named %j is saved as %j', async ([name, expected]) => {
  const { save, folder } = setUp();
  const saved = await save(name);
  expect([saved.name, dirname(saved.path), statSync(saved.path).mode & 0o777]).toEqual([expected, folder, 0o600]);
});

test('files of one name saved at once stay apart, and an image is known by its content', async () => {
  const { save } = setUp();
  const saved = await Promise.all([save('a.png'), save('a.png', PNG)]);
  expect(saved.map(({ name }) => name).sort()).toEqual(['a-2.png', 'a.png']);
  expect(saved.map(({ image }) => image)).toEqual([undefined, 'image/png']);
});

test('a download that breaks off leaves nothing', async () => {
  const { files, folder } = setUp();
  async function* broken() {
    yield Buffer.from('half');
    throw new Error('cut');
  }
  await expect(files.save('r1', 'a.log', broken())).rejects.toThrow('cut');
  expect(readdirSync(folder)).toEqual([]);
});

test('a workspace file is copied as it is at that moment, however its path is written', async () => {
  const { root, files } = setUp();
  symlinkSync('a.txt', join(root, 'shop/inner'));
  const paths = ['a.txt', 'sub/../a.txt', 'inner', join(root, 'current/a.txt'), join(root, 'shop/a.txt')];
  const copies = await Promise.all(paths.map((path) => files.collect(site, path)));
  writeFileSync(join(root, 'shop/a.txt'), 'changed');
  for (const { path } of copies) expect(String(await files.read('r1', path))).toBe('shop/a.txt');
  expect((await files.collect(site, '..dots')).name).toBe('_dots');
});

test.for([
  ['../shop-secrets/key', 'is outside the workspace.'],
  ['../shop-secrets/nothing', 'is outside the workspace.'],
  ['away/key', 'is outside the workspace.'],
  ['sub', 'is not a file.'],
  ['pipe', 'is not a file.'],
  ['empty', 'is empty.'],
  ['a\0b', 'does not exist.'],
])('%j is refused: it %s', async ([path, why]) => {
  const { root, files } = setUp();
  symlinkSync('../shop-secrets', join(root, 'shop/away'));
  writeFileSync(join(root, 'shop/empty'), '');
  execFileSync('mkfifo', [join(root, 'shop/pipe')]);
  await expect(files.collect(site, path)).rejects.toThrow(why);
});
