import { describe, test } from 'vitest';
import { openStore, readStore } from '../../src/store/open.ts';
import { tempFolder } from '../support/folders.ts';
import { fastForwardUntil, until } from '../support/wait.ts';
import { startWorld } from '../support/world.ts';
import { database, echoAgent, filesHolding, transcripts } from './database.ts';

const config = { agents: { ann: echoAgent('Ann answers.') } };
const inMemory = (world) => world.bot().roomManager.platformStatuses()[0].rooms.length;

describe.concurrent('a deleted message', () => {
  test("leaves the database's files, as an ended room's topic and as the next room's context", async (t) => {
    const world = await startWorld(t, { config });
    const { home } = world.machine;
    const message = world.mention('it is swordfish', { files: [{ name: 'swordfish.txt', content: 'key' }] });
    await fastForwardUntil(world, () => world.replies().length === 1);
    world.mention('end');
    await fastForwardUntil(world, () => inMemory(world) === 0);
    world.mention('next');
    await fastForwardUntil(world, () => world.replies().length === 2);
    t.expect(filesHolding(home, 'swordfish')).not.toEqual([]);
    world.chat.remove(message);
    await fastForwardUntil(world, () => filesHolding(home, 'swordfish').length === 0);
    const marks = (await transcripts(home)).map(({ messages }) => messages.filter(({ deleted }) => deleted));
    t.expect(marks).toMatchObject([[{ from: 'context' }], [{ from: 'person' }]]);
    await fastForwardUntil(world, () => !world.posts().some(({ text }) => text.includes('swordfish')));
  });

  test('is erased after a restart, if the bot stopped halfway', async (t) => {
    const world = await startWorld(t, { config });
    world.expectErrors();
    const { home } = world.machine;
    const message = world.mention('it is swordfish');
    await fastForwardUntil(world, () => world.posts().some(({ text }) => text.includes('Your turn')));
    await world.status();
    const db = database(home);
    db.refuseUpdates('log/%/000000001');
    world.chat.remove(message);
    await fastForwardUntil(world, () => world.logs().includes('The room cannot be stored'));
    await Promise.all([world.stop(), fastForwardUntil(world, () => world.bot() === undefined)]);
    t.expect(filesHolding(home, 'swordfish')).not.toEqual([]);
    db.allowUpdates();
    await world.start();
    await fastForwardUntil(world, () => filesHolding(home, 'swordfish').length === 0);
  });
});

test('a purge does not wait for a reader, and is finished once that has gone', async ({ expect, onTestFinished }) => {
  const home = tempFolder();
  const store = await openStore(home);
  onTestFinished(() => store.close());
  await store.setCatchUpState('slack', { at: 0, channels: ['swordfish'] });
  const reader = await readStore(home);
  await store.setCatchUpState('slack', { at: 0, channels: [] });
  store.purge();
  expect(await reader.catchUpState('slack')).toMatchObject({ channels: ['swordfish'] });
  await reader.close();
  await until(() => filesHolding(home, 'swordfish').length === 0);
});
