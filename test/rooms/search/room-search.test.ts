import { describe, expect, onTestFinished, test } from 'vitest';
import { createMask } from '../../../src/base/secrets/mask.ts';
import { RoomSearch } from '../../../src/rooms/search/room-search.ts';
import { searchWords } from '../../../src/rooms/search/words.ts';
import { SqliteStore } from '../../../src/store/sqlite.ts';
import { Store } from '../../../src/store/store.ts';
import { lee } from '../../router/test-room.ts';
import { BUILD } from '../../router/test-workspace-room.ts';
import { roomSaying, storeRoom } from './stored-rooms.ts';

function setUp() {
  const adapter = new SqliteStore(':memory:');
  const store = new Store(adapter);
  onTestFinished(() => store.close());
  const damaged = [];
  const saved = [];
  const searchWith = (secrets = {}) =>
    new RoomSearch({
      store,
      mask: createMask([secrets]),
      save: (room, entry) => store.searchIndex.save(room, entry).then(() => void saved.push(room)),
      onDamage: (room) => damaged.push(room),
    });
  const find = async (typed: string, secrets?, limit = 10) => {
    const [search, query] = [searchWith(secrets), { words: searchWords(typed) }];
    const matches = await search.matches(query);
    return { ids: matches.map(({ id }) => id), ...(await search.read(matches, query, limit)) };
  };
  const ids = async (typed: string, secrets?) => (await find(typed, secrets)).ids;
  const entry = (id: string) => adapter.get(`roomful:search/${id}`);
  return { adapter, store, searchWith, find, ids, entry, damaged, saved };
}

const append = (log, ...events) => log.append({ at: 1, events });

describe('a word', () => {
  test.for([
    ['Refunds are half done', 'REFUND'],
    ['Call it Café Zoë', 'cafe zoe'],
    ['Call it cafe', 'CAFÉ'],
    ['Call it Cafe\u0301', 'caf\u00e9'],
    ['Die Hauptstraße', 'STRASSE'],
    ['İstanbul, Łódź and København', 'istanbul lodz kobenhavn'],
    ['ΟΔΟΣ', 'οδός'],
    ['the ﬁle ＡＰＩ', 'file api'],
    ['返金の処理を直してください', '処理'],
    ['ﾃﾞｰﾀ', 'データ'],
    ['환불을 고쳐 주세요'.normalize('NFD'), '환불'],
    ['it doesn’t work', "doesn't"],
    ['call a.*(b [c]', 'a.*(b [c]'],
    ['100% of \\d+ 🥐', '% \\d+ 🥐'],
  ])('is found in "%s" as "%s"', async ([text, typed]) => {
    const { store, find } = setUp();
    await storeRoom(store, 'a', roomSaying('a topic', text));
    expect((await find(typed)).rooms).toMatchObject([{ excerpt: { n: 2, name: 'claude', text } }]);
  });

  test.for([
    ['refunds', 'r.f'],
    ['refunds', 'ref*'],
    ['refunds', 'ref%'],
    ['refunds', 'refunds invoices'],
    ['half done', 'halfdone'],
    ['한국', '하'],
    ['がき', 'かき'],
  ])('is not found in "%s" as "%s"', async ([text, typed]) => {
    const { store, ids } = setUp();
    await storeRoom(store, 'a', roomSaying('a topic', text));
    expect(await ids(typed)).toEqual([]);
  });

  test('may be in any message, a name, a mention, the branch or the id', async () => {
    const { store, ids } = setUp();
    const long = roomSaying('refunds', ...Array.from({ length: 41 }, (_, n) => `message-${n}`));
    const log = await storeRoom(store, 'f00d', long.say('thanks', { author: lee }));
    await append(log, { type: 'work', change: { checkout: { folder: '/work', branch: 'fix/cents' } } });
    await storeRoom(store, 'beef', roomSaying('refunds'));
    for (const typed of ['refunds message-40 message-7', 'park', '@Lee Park', '@U2', 'fix/cents', 'F00D'])
      expect(await ids(typed), typed).toEqual(['f00d']);
    expect(await ids('@claude @dana')).toEqual(['beef', 'f00d']);
  });

  test("may be a flow's name, or a pull request's number or address", async () => {
    const { store, ids } = setUp();
    const log = await storeRoom(store, 'a', roomSaying('refunds'), { choices: { flow: BUILD } });
    await append(log, { type: 'work', change: { pull: { number: 42, url: 'https://git.example/shop/pull/42' } } });
    for (const typed of [BUILD.name, '#42', 'https://git.example/shop/pull/42'])
      expect(await ids(typed), typed).toEqual(['a']);
  });
});

test('a message that was edited after an agent had read it is found as it now stands', async () => {
  const { store, ids } = setUp();
  const room = roomSaying('a topic', 'Which fish?', 'swordfish', 'Fine.');
  await storeRoom(store, 'a', room.input({ type: 'edited', entry: room.entries[2], typed: 'tuna' }));
  expect([await ids('tuna'), await ids('swordfish')]).toEqual([['a'], []]);
});

test('the last active room comes first, and the rest are counted', async () => {
  const { store, find } = setUp();
  await storeRoom(store, 'old', roomSaying('refunds', 'ok').wait(5000).say('go on'));
  for (const id of ['b', 'c', 'd']) await storeRoom(store, id, roomSaying('refunds'));
  const { rooms, more } = await find('refunds', {}, 2);
  expect({ shown: rooms.map(({ state }) => state.id), more }).toEqual({ shown: ['old', 'd'], more: 2 });
});

test.for([
  [
    `${'ﬁné words '.repeat(300)}the Needle is here ${'and more '.repeat(300)}`,
    'needle',
    /^…\S+ words .*the Needle is here.*…$/,
  ],
  [`${'🥐漢'.repeat(900)}返金${'字🥐'.repeat(900)}`, '返金', /^….*返金.*…$/],
])('an excerpt is the part of a long message that matches', async ([text, typed, shape]) => {
  const { store, find } = setUp();
  await storeRoom(store, 'a', roomSaying('a topic', text));
  const [{ excerpt }] = (await find(typed)).rooms;
  expect(excerpt.text).toMatch(shape);
  expect(excerpt.text).toBe(excerpt.text.toWellFormed().slice(0, 120));
});

describe('a secret', () => {
  const secrets = { SHOP_TOKEN: 'Zq7-hunter-2291-xv', DB_PASSWORD: 'postgres' };
  const room = roomSaying('log in', `Use Zq7-hunter-2291-xv or ghp_${'a1'.repeat(15)} there`);

  test('is neither found, shown nor indexed', async () => {
    const { store, find, ids, entry } = setUp();
    await storeRoom(store, 'a', room);
    for (const typed of [secrets.SHOP_TOKEN, 'hunter', 'ghp_a1']) expect(await ids(typed, secrets), typed).toEqual([]);
    expect((await find('there', secrets)).rooms[0].excerpt.text).toBe('Use [secret] or [secret] there');
    expect(await entry('a')).not.toMatch(/hunter|ghp_/);
  });

  test('that the config gained after its room was indexed is not even counted', async () => {
    const { store, ids, saved } = setUp();
    await storeRoom(store, 'a', room);
    await storeRoom(store, 'b', roomSaying('a hunter'));
    expect(await ids('hunter')).toEqual(['b', 'a']);
    saved.length = 0;
    expect(await ids('hunter', secrets)).toEqual(['b']);
    expect(saved).toEqual(['a']);
  });

  test('that is also an ordinary word is found only as that', async () => {
    const { store, ids } = setUp();
    await storeRoom(store, 'a', roomSaying('DB_PASSWORD=postgres'));
    await storeRoom(store, 'b', roomSaying('upgrade postgres'));
    await ids('postgres');
    expect(await ids('postgres', secrets)).toEqual(['b']);
  });
});

describe('the index', () => {
  test('is made once, and again when the log has grown behind its back', async () => {
    const { store, ids, saved } = setUp();
    const log = await storeRoom(store, 'a', roomSaying('refunds'));
    await ids('refunds');
    await ids('invoices');
    expect(saved).toEqual(['a']);
    await append(log, { type: 'said', entry: { n: 2, at: 1, from: 'agent', name: 'claude', text: 'invoices' } });
    expect(await ids('invoices')).toEqual(['a']);
  });

  test.for([
    ['an edit', (log) => append(log, { type: 'amended', entry: 2, change: { text: 'tuna' } })],
    ['a late edit', (log) => append(log, { type: 'amended', entry: 2, change: { editedTo: 'tuna' } })],
    ['a deletion', (log) => append(log, { type: 'amended', entry: 2, change: 'deleted' })],
    ['a removal', (log) => log.markRemoved(undefined)],
    ['a finished removal', (log) => log.markRemoved(undefined).then(() => log.erase(async () => {}))],
  ])('loses a text at %s, and a search that read it before does not put it back', async ([, change]) => {
    const { store, searchWith, ids, entry } = setUp();
    const log = await storeRoom(store, 'a', roomSaying('a topic', 'swordfish'));
    const before = await searchWith().makeEntry('a');
    expect(await entry('a')).toContain('swordfish');
    await change(log);
    await store.searchIndex.save('a', before);
    expect(await entry('a')).toBeUndefined();
    expect(await ids('swordfish')).toEqual([]);
  });

  test('does not take in a reply that quotes a deleted message, before that is redacted', async () => {
    const { store, ids, entry } = setUp();
    const room = roomSaying('it is swordfish', 'You said: it is swordfish');
    await storeRoom(store, 'a', room.input({ type: 'deleted', entry: room.entries[0] }));
    await ids('said');
    expect(await entry('a')).toBeUndefined();
  });

  test.for(['{"value":', '{"value":{"shape":1}}', '{"value":{"shape":99,"words":"x"}}'])(
    'replaces %s',
    async (text) => {
      const { adapter, store, ids, entry } = setUp();
      await storeRoom(store, 'a', roomSaying('refunds'));
      await adapter.set('roomful:search/a', text);
      expect(await ids('refunds')).toEqual(['a']);
      expect(await entry('a')).toContain('refunds');
    },
  );
});

test.for(['before', 'after'])('a room that is damaged %s it is indexed is left out, and named', async (when) => {
  const { adapter, store, find, damaged } = setUp();
  for (const id of ['a', 'b', 'c']) await storeRoom(store, id, roomSaying('refunds'));
  if (when === 'after') await find('refunds');
  await adapter.set('roomful:log/b/000000001', '{"value":');
  const { rooms, more } = await find('refunds');
  expect({ shown: rooms.map(({ state }) => state.id), more, damaged }).toEqual({
    shown: ['c', 'a'],
    more: 0,
    damaged: ['b'],
  });
});

test('every page of a long list is searched once', async () => {
  const { store, ids } = setUp();
  const all = Array.from({ length: 200 }, (_, n) => `room${n}`);
  const room = roomSaying('refunds');
  for (const id of all) await storeRoom(store, id, room);
  expect(await ids('refunds')).toEqual(all.toReversed());
});

test('a store that cannot be read is an error, and not a search that finds nothing', async () => {
  const { adapter, store, ids } = setUp();
  await storeRoom(store, 'a', roomSaying('refunds'));
  const getMany = adapter.getMany.bind(adapter);
  adapter.getMany = (keys) => {
    adapter.get = adapter.getMany = () => Promise.reject(new Error('disk I/O error'));
    return getMany(keys);
  };
  await expect(ids('refunds')).rejects.toThrow('disk I/O error');
});

test('a search past the limit is refused', () => {
  expect(searchWords('x'.repeat(200))).toHaveLength(1);
  expect(searchWords('x'.repeat(201))).toEqual({
    error: expect.stringContaining('201 characters, and the limit is 200'),
  });
});
