import { execFileSync } from 'node:child_process';
import { cpSync, mkdirSync, readdirSync, readFileSync, rmSync, truncateSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import Database from 'libsql';
import { beforeAll, describe, expect, test } from 'vitest';
import { openStore, readStore } from '../../src/store/open.ts';
import { tempFolder } from '../support/folders.ts';
import { contents } from './database.ts';

const PAGE = 4096;
const crashed = tempFolder();

/** A home as a crash leaves it: 200 records in the database, and a room in the `-wal`. */
beforeAll(async () => {
  const home = tempFolder();
  const store = await openStore(home);
  const db = new Database(join(home, 'roomful.db'));
  db.exec(`WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 200)
    INSERT INTO entries SELECT 'roomful:old/' || i, hex(zeroblob(500)) FROM n; PRAGMA wal_checkpoint(TRUNCATE)`);
  await store.list.add('0123456789');
  mkdirSync(join(home, 'rooms/0123456789'), { recursive: true });
  // By another process, as closing a file drops its locks.
  execFileSync('cp', ['-R', `${home}/.`, crashed]);
  await store.close();
});

function copy() {
  const home = tempFolder();
  cpSync(crashed, home, { recursive: true });
  return { home, file: join(home, 'roomful.db') };
}

const edit = (change) => (file) => writeFileSync(file, change(readFileSync(file)));
const DAMAGE: [string, (file: string) => void, string][] = [
  ['cut to 0 bytes', (file) => truncateSync(file), 'cut to 0 bytes'],
  ['cut to 1 byte', (file) => truncateSync(file, 1), 'cut to 1 byte'],
  ['cut to its header', (file) => truncateSync(file, 100), 'cut to 100 bytes'],
  ['cut in the middle of a page', (file) => truncateSync(file, 5 * PAGE + 100), 'middle of a page'],
  ['cut between pages', (file) => truncateSync(file, 5 * PAGE), 'cut short'],
  ['filled with zeros', edit((bytes) => bytes.fill(0)), 'overwritten'],
  ['filled with zeros after its first page', edit((bytes) => bytes.fill(0, PAGE)), 'overwritten'],
  ['replaced by text', edit(() => 'x'.repeat(2 * PAGE)), 'not a database'],
  ['missing', (file) => rmSync(file), 'is missing'],
];

describe.each([
  ['its -wal and -shm', []],
  ['its -wal', ['-shm']],
  ['only the folders of its rooms', ['-shm', '-wal']],
])('beside %s', (_, gone) => {
  test.each(DAMAGE)('a database that is %s is refused, and no file changes', async (_, spoil, cause) => {
    const { home, file } = copy();
    for (const suffix of gone) rmSync(file + suffix);
    spoil(file);
    const before = contents(home);
    for (const open of [openStore, readStore])
      await expect(open(home)).rejects.toThrow(new RegExp(`${cause}.*Nothing was changed. Restore .* move .*rooms`));
    expect(contents(home)).toEqual(before);
  });
});

test.each([
  ['no table', 'PRAGMA user_version = 1', 'not a database of Roomful'],
  ['no records', 'CREATE TABLE entries (key TEXT PRIMARY KEY, value TEXT NOT NULL)', 'its -wal file is lost'],
])('a database with %s is refused beside the folders of rooms', async (_, sql, cause) => {
  const { home, file } = copy();
  for (const suffix of ['', '-wal', '-shm']) rmSync(file + suffix);
  const db = new Database(file);
  db.exec(sql);
  db.close();
  const before = contents(home);
  await expect(openStore(home)).rejects.toThrow(cause);
  expect(contents(home)).toEqual(before);
});

test.each([[[]], [['-shm']]])('a crash in the middle of a checkpoint is no damage (without %j)', async (gone) => {
  const home = tempFolder();
  const file = join(home, 'roomful.db');
  const writing = tempFolder();
  const store = await openStore(writing);
  for (let room = 0; room < 3; room++) await store.list.add(String(room).repeat(PAGE));
  execFileSync('cp', ['-R', `${writing}/.`, home]);
  store.purge();
  await store.close();
  // The first page, which counts the others, has been copied, and the file has not grown yet.
  const copied = execFileSync('head', ['-c', String(PAGE), join(writing, 'roomful.db')]);
  writeFileSync(file, copied, { flag: 'r+' });
  for (const suffix of gone) rmSync(file + suffix);
  const reopened = await openStore(home);
  expect(await reopened.list.count()).toBe(3);
  await reopened.close();
});

test.each([
  { 'lock.db': '' },
  { 'roomful.db.new': '' },
  { 'roomful.db.new': 'SQLite format 3', 'roomful.db.new-journal': 'half' },
])('a first start that was killed and left %j starts next time', async (files) => {
  const home = tempFolder();
  for (const [name, text] of Object.entries(files)) writeFileSync(join(home, name), text);
  expect(await readStore(home)).toBeUndefined();
  await (await openStore(home)).close();
  expect(readdirSync(home).filter((name) => name.includes('.new'))).toEqual([]);
});
