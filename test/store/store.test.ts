import { readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { openStore } from '../../src/store/open.ts';
import { SqliteStore } from '../../src/store/sqlite.ts';
import { Store } from '../../src/store/store.ts';
import { TestRoom } from '../router/test-room.ts';
import { tempFolder } from '../support/folders.ts';

const everything = { after: 0, entries: Infinity, characters: Infinity };

async function storeRoom(store, table) {
  const log = store.log('r1');
  for (const batch of table.batches) await log.append(batch);
  return log;
}

function longRoom(rounds = 80) {
  const table = new TestRoom({ seats: ['a'] });
  for (let n = 1; n <= rounds; n++) table.say(`question ${n}`).reply(`answer ${n}`);
  return table;
}

test('a room reads back whole after a restart, with any text, from a file that only its owner can read', async () => {
  const home = join(tempFolder(), 'home');
  const text = ':base64: \0 \ud83d 😀 {"toJSON":1}';
  const table = new TestRoom({ topic: text }).reply(text);
  const first = await openStore(home);
  await storeRoom(first, table);
  await first.close();

  const log = (await openStore(home)).log('r1');
  expect(await log.load()).toEqual(table.state);
  expect((await log.entries(2, everything)).map((entry) => entry.text)).toEqual([text, text]);
  expect(statSync(join(home, 'roomful.db')).mode & 0o777).toBe(0o600);
});

test('a second writer is refused until the first closes', async () => {
  const home = tempFolder();
  const first = await openStore(home);
  await expect(openStore(home)).rejects.toThrow(/Another Roomful is already running/);
  await first.close();
  await (await openStore(home)).close();
});

test('data in a newer format is refused untouched', async () => {
  const home = tempFolder();
  const file = join(home, 'roomful.db');
  await (await openStore(home)).close();
  await new SqliteStore(file).set('roomful:format', '{"value":99}');
  const bytes = () => [file, `${file}-wal`].map((each) => readFileSync(each));
  const before = bytes();
  await expect(openStore(home)).rejects.toThrow(/newer Roomful \(format 99/);
  expect(bytes()).toEqual(before);
});

test('a snapshot changes nothing but the time, and a damaged one is ignored', async () => {
  const adapter = new SqliteStore(':memory:');
  const store = new Store(adapter);
  const table = longRoom();
  await (await storeRoom(store, table)).snapshot(table.state);
  expect(await adapter.get('roomful:snapshot/r1')).toBeDefined();
  expect(await store.log('r1').load()).toEqual(table.state);
  await adapter.set('roomful:snapshot/r1', '{"val');
  expect(await store.log('r1').load()).toEqual(table.state);
});

test('the transcript is read from the end, within the reach asked for', async () => {
  const log = await storeRoom(new Store(new SqliteStore(':memory:')), longRoom());
  const texts = async (upTo, reach) => (await log.entries(upTo, { ...everything, ...reach })).map(({ text }) => text);
  expect(await texts(159, { after: 157 })).toEqual(['answer 79', 'question 80']);
  expect(await texts(160, { entries: 1 })).toEqual(['answer 80']);
  expect(await texts(160, { characters: 1 })).toEqual(['answer 80']);
  expect(await texts(160, {})).toHaveLength(160);
});

test.each([
  ['damaged', (adapter, key) => adapter.set(key, '{"value":{"at":"noon"}}')],
  ['missing', (adapter, key) => adapter.delete(key)],
])('a %s record is reported, not skipped', async (word, spoil) => {
  const adapter = new SqliteStore(':memory:');
  const store = new Store(adapter);
  await storeRoom(store, longRoom(3));
  await spoil(adapter, 'roomful:log/r1/000000003');
  await expect(store.log('r1').load()).rejects.toThrow(`record 3 of its log is ${word}`);
});

test('a write that is reported as failed counts only if it landed', async () => {
  class Flaky extends SqliteStore {
    lands = true;
    async set(key, value) {
      if (this.lands) await super.set(key, value);
      throw new Error('connection reset');
    }
  }
  const adapter = new Flaky(':memory:');
  const log = new Store(adapter).log('r1');
  const [first, second] = longRoom(1).batches;
  await log.append(first);
  adapter.lands = false;
  await expect(log.append(second)).rejects.toThrow('connection reset');
  expect(log.next).toBe(2);
});

test('a message counts as handled only once its batch is stored', async () => {
  const store = new Store(new SqliteStore(':memory:'));
  const [first, second] = longRoom(1).batches;
  const log = store.log('r1');
  await store.setTrace('m1', { room: 'r1', batch: 1 });
  await log.append({ ...first, cause: 'another' });
  expect(await store.handled('m1')).toBe(false);
  await store.setTrace('m1', { room: 'r1', batch: 2 });
  await log.append({ ...second, cause: 'm1' });
  expect(await store.handled('m1')).toBe(true);
});

test('rooms are listed newest first, in pages, and a damaged one spoils only itself', async () => {
  const adapter = new SqliteStore(':memory:');
  const store = new Store(adapter);
  for (const id of ['a', 'b', 'never-written', 'c']) {
    await store.list.add(id);
    if (id.length === 1) await store.log(id).append(new TestRoom({ topic: id }).batches[0]);
  }
  await adapter.set('roomful:log/b/000000001', '{"value":{"at":1}}');
  const list = async (before?: number) => {
    const rooms = [];
    for await (const { n, id, state, damage } of store.rooms(before)) rooms.push([n, id, state?.topic ?? damage]);
    return rooms;
  };
  expect(await list()).toEqual([
    [4, 'c', 'c'],
    [2, 'b', 'record 1 of its log is damaged'],
    [1, 'a', 'a'],
  ]);
  expect(await list(2)).toEqual([[1, 'a', 'a']]);
});
