import { renameSync } from 'node:fs';
import { join } from 'node:path';
import { describe, test } from 'vitest';
import { memoryStore } from '../../src/store/open.ts';
import { fastForwardUntil } from '../support/wait.ts';
import { startWorld } from '../support/world.ts';
import { database, echoAgent } from './database.ts';

const config = { agents: { echo: echoAgent('[REMEMBER: Use cents.]') } };
const posted = (world, text: string) => world.posts().filter((post) => post.text.includes(text));
const post = (world, text: string) => fastForwardUntil(world, () => posted(world, text)[0]);

describe.concurrent("a channel's notes", () => {
  test('changes at the same moment each take effect once, and no number is used again', async ({ expect }) => {
    const { channelNotes } = memoryStore();
    const change = { place: { platform: 'slack', channel: 'C1' }, at: 0 };
    const add = (text: string, cause = text) =>
      channelNotes.add({ text, by: { id: 'U1', name: 'Dana' }, cause }, change);
    const kinds = async (changes) => (await Promise.all(changes)).map(({ kind }) => kind);
    expect(await kinds([add('a'), add('b'), add('b'), add('b', 'other')])).toEqual([
      'added',
      'added',
      'added',
      'duplicate',
    ]);
    expect(await kinds([2, 2].map((n) => channelNotes.remove(n, change)))).toEqual(['removed', 'missing']);
    await add('c');
    expect(await channelNotes.at(change.place)).toMatchObject([
      { n: 1, text: 'a' },
      { n: 3, text: 'c' },
    ]);
  });

  test('a backup of a home with no rooms has them', async (t) => {
    const world = await startWorld(t, { config });
    const { home, root } = world.machine;
    world.command('/room memory add Use cents.');
    await post(world, 'added note 1');
    t.expect(await world.machine.run(['backup', join(root, 'copy')])).toMatchObject({ code: 0 });
    await world.stop();
    renameSync(home, `${home}-lost`);
    renameSync(join(root, 'copy'), home);
    world.configure(config);
    await world.start();
    world.command('/room memory');
    await world.privateReply('1. Use cents.');
  });

  test('a damaged record is reported, and copied before a new list replaces it', async (t) => {
    const world = await startWorld(t, { config });
    world.expectErrors();
    const db = database(world.machine.home);
    const key = `memory/slack/${world.main}`;
    db.set(key, '{"value":{"notes":[{"text":"Use ce');
    world.command('/room memory');
    await world.privateReply('their stored record is damaged');
    world.mention('go');
    await post(world, 'their stored record is damaged');
    world.command('/room memory add Tabs.');
    await post(world, 'The earlier notes were damaged');
    t.expect(db.get(db.keys().find((each) => each.startsWith(`damaged/${key}/`)))).toContain('Use ce');
    t.expect(world.logs()).toContain(`The stored record ${key} is damaged`);
  });

  test('an announcement that is out, and not stored as such, is not posted again', async (t) => {
    const world = await startWorld(t, { config });
    world.expectErrors();
    const db = database(world.machine.home);
    const release = world.chat.hold('post');
    world.command('/room memory add Use cents.');
    const record = () => db.get(`memory/slack/${world.main}`);
    await fastForwardUntil(world, () => record()?.includes('"tried":true'));
    db.refuseUpdates('memory/%');
    release();
    await fastForwardUntil(world, () => world.logs().includes('disk I/O error'));
    await world.stop();
    db.allowUpdates();
    await world.start();
    await fastForwardUntil(world, () => record().includes('"unposted":[]'));
    t.expect(posted(world, 'added note 1')).toHaveLength(1);
  });

  test.for(['before', 'after'])('a press that is cut off %s the note is written keeps it once', async (when, t) => {
    const world = await startWorld(t, { config });
    world.expectErrors();
    world.mention('go');
    const proposal = await post(world, 'proposes a note');
    const { channelNotes } = world.bot().roomManager.services.store;
    const add = channelNotes.add.bind(channelNotes);
    channelNotes.add = async (...given) => {
      if (when === 'after') await add(...given);
      throw new Error('the disk is gone');
    };
    world.chat.click(world.lee, proposal, 'Remember');
    await post(world, 'the disk is gone');
    const stopped = world.stop();
    await fastForwardUntil(world, () => !world.bot());
    await stopped;
    await world.start();
    await post(world, 'Lee added note 1');
    world.command('/room memory');
    await world.privateReply('1 of 30 notes');
  });
});
