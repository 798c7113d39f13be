import { join } from 'node:path';
import Database from 'libsql';
import { openStore } from '../../src/store/open.ts';
import { batchKey } from '../../src/store/room-log.ts';
import { TestRoom } from '../../test/router/test-room.ts';
import { times } from './figures.ts';

export const MESSAGES = 20;
const CHARACTERS = 400;
const VOCABULARY = 20_000;
/** In every room, and in the oldest alone. */
export const [COMMON_WORD, OLDEST_WORD] = ['checkout', 'zanzibar'];

/** Stores ended Slack rooms as an earlier release would have: whole logs, and no search index. */
export async function storeRooms(home: string, rooms: number, channelOf: (n: number) => string) {
  await (await openStore(home)).close();
  const template = playRoom();
  const nextMessage = messageMaker();
  const db = new Database(join(home, 'roomful.db'));
  const put = db.prepare('REPLACE INTO entries VALUES (?, ?)');
  const set = (key: string, json: string) => put.run(`roomful:${key}`, `{"value":${json}}`);
  db.transaction(() => {
    for (let n = 1; n <= rooms; n++) {
      const id = String(n).padStart(10, '0');
      const texts = times(MESSAGES, nextMessage);
      texts[MESSAGES - 1] += n === 1 ? ` ${OLDEST_WORD}` : ` ${COMMON_WORD}`;
      texts[1] += ` ${COMMON_WORD}`;
      for (const [index, batch] of template.entries()) {
        const filled = batch
          .replace(/MESSAGE(\d+)/g, (_, at) => texts[at])
          .replace(/\b18(\d{11})\b/g, (_, ms) => String(1.7e12 + n * 600_000 + Number(ms)))
          .replaceAll('"platform":"test","channel":"C1"', `"platform":"slack","channel":"${channelOf(n)}"`)
          .replace(/\br1\b/g, id);
        set(batchKey(id, index + 1), filled);
      }
      set(`rooms/${n}`, `"${id}"`);
    }
    set('rooms', String(rooms));
  })();
  db.exec('PRAGMA wal_checkpoint(TRUNCATE)');
  db.close();
}

/** The batches of a conversation that the router has decided, with every post delivered. */
function playRoom() {
  const room = new TestRoom({ seats: ['ada'], topic: 'MESSAGE0' });
  const deliver = () => {
    for (const { id } of room.state.outbox) room.input({ type: 'delivered', item: id, message: `m${id}` });
  };
  for (let n = 1; n < MESSAGES; n++) {
    if (n % 2 === 0) room.say(`MESSAGE${n}`);
    else room.input({ type: 'finished', turn: room.state.turns[0].n, text: `MESSAGE${n}` });
    deliver();
  }
  room.command('end');
  deliver();
  return room.batches.map((batch) => JSON.stringify(batch));
}

/** Made-up words with Zipf's frequencies. A dash in each message keeps V8 from storing it as one byte a character. */
function messageMaker() {
  let seed = 1;
  const random = () => (seed = (seed * 48_271) % 2_147_483_647) / 2_147_483_647;
  const pick = (letters: string) => letters[Math.floor(random() * letters.length)];
  const syllable = () => pick('bcdfghklmnprstvw') + pick('aeiouaeioué');
  const words = times(VOCABULARY, (rank) => times(1 + Math.ceil(Math.log10(rank + 2) / 1.5), syllable).join(''));
  return () => {
    let text = 'So —';
    while (text.length < CHARACTERS) text += ` ${words[Math.floor(VOCABULARY ** random()) - 1]}`;
    return text;
  };
}
