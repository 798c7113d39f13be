import { test } from 'vitest';
import { startFakeDiscord } from '../../support/fake-discord/fake-discord.ts';
import { until } from '../../support/wait.ts';
import { startWorld } from '../../support/world.ts';

test('someone who mentions the bot where it may not post is told why, once, and gets the replies later', async (t) => {
  const world = await startWorld(t, { startFake: startFakeDiscord });
  const { chat, clock, dana } = world;
  const { granted } = chat.guild;
  const soon = (look: () => unknown) =>
    until(() => {
      clock.advance(500);
      return look();
    });
  chat.deny('send');
  world.mention('go');
  await world.privateReply(/I cannot post there.*Missing Permissions/);
  await world.prompt('codex');
  const tries = chat.calls('post').length;
  await soon(() => chat.calls('post').length >= tries + 2);
  chat.guild.granted = granted;
  await soon(() => world.replies().length === 2);
  t.expect(chat.privateReplies(dana)).toHaveLength(1);
});
