import { describe, test } from 'vitest';
import { database, echoAgent, transcripts } from '../store/database.ts';
import { fastForwardUntil } from '../support/wait.ts';
import { PLATFORMS, startWorld } from '../support/world.ts';

const config = { agents: { ann: echoAgent('Ann answers. [NEXT: bob]'), bob: echoAgent('Bob answers.') } };

describe.concurrent('a store that stops taking writes', () => {
  test.for([
    { when: 'before it lands', lands: false },
    { when: 'after it has landed', lands: true },
  ])('at each write of a conversation in turn, $when, loses and doubles nothing', async ({ lands }, t) => {
    const world = await startWorld(t, { config });
    world.expectErrors();
    const { chat, dana } = world;
    const { home } = world.machine;
    const db = database(home);
    const warnings = () =>
      [...world.posts(), ...chat.privateReplies(dana)].filter(({ text }) => /cannot use its/.test(text));
    const summaries = () => world.posts().filter(({ text }) => text.startsWith('Ended by'));

    let n = 0;
    for (let failed = true; failed; ) {
      const [warned, replied, ended] = [warnings, world.replies, summaries].map((list) => list().length);
      const replies = () => world.replies().slice(replied);
      const topic = `job ${++n}`;
      db.failFrom(n, lands);
      failed = false;

      /** The step is either done regardless, or the room is told. The store then works again. */
      const step = async (text: string, stored: (transcript) => boolean, done: () => boolean) => {
        const message = world.mention(text);
        await fastForwardUntil(world, () => done() || (!failed && warnings().length > warned));
        if (!failed && db.hasFailed()) {
          const acked = chat.acked(message);
          const [latest] = await transcripts(home, 1);
          if (acked) t.expect(latest.topic.endsWith(topic) && stored(latest), `${topic}: ${text}`).toBe(true);
          failed = true;
          db.mend();
        }
        await fastForwardUntil(world, () => done() && chat.acked(message));
      };
      await step(
        `ann: ${topic}`,
        () => true,
        () => replies().length >= 2,
      );
      await step(
        'bob: and more',
        ({ messages }) => messages.some(({ text }) => text.includes('and more')),
        () => replies().length >= 3,
      );
      await step(
        'end',
        ({ open }) => !open,
        () => summaries().length > ended,
      );
      await fastForwardUntil(
        world,
        () => world.bot().roomManager.platformStatuses()[0].rooms.length === 0 || (!failed && db.hasFailed()),
      );
      failed ||= db.hasFailed();
      db.mend();
      await fastForwardUntil(world, () => world.bot().roomManager.platformStatuses()[0].rooms.length === 0);

      const [{ messages }] = await transcripts(home, 1);
      const said = messages.filter(({ from }) => from !== 'context').map(({ text }) => text);
      t.expect(said).toEqual([`ann: ${topic}`, 'Ann answers.', 'Bob answers.', 'bob: and more', 'Bob answers.']);
      t.expect(
        replies().map(({ name }) => name),
        topic,
      ).toEqual(['ann', 'bob', 'bob']);
    }
    t.expect(n).toBeGreaterThan(30);
    t.expect(await transcripts(home)).toHaveLength(n);
  });

  test.for(PLATFORMS)('on $platform, a message it could not take is read later, once', async ({ startFake }, t) => {
    const world = await startWorld(t, { startFake, config });
    world.expectErrors();
    const db = database(world.machine.home);
    world.mention('bob: first');
    await world.post('Bob answers.');
    db.failFrom(1);
    world.mention('bob: second');
    await world.privateReply(/disk is full.*Your message is read by itself/);
    db.mend();
    await fastForwardUntil(world, () => world.replies().length === 2);
    const [{ messages }] = await transcripts(world.machine.home);
    t.expect(messages.map(({ name }) => name)).toEqual(['Dana', 'bob', 'Dana', 'bob']);
  });
});
