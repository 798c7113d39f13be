import { describe, test } from 'vitest';
import { startFakeDiscord } from '../../support/fake-discord/fake-discord.ts';
import { startWorld } from '../../support/world.ts';
import { connected } from './harness.ts';

describe.concurrent('private threads on Discord', () => {
  test('a room in one is not shown in its channel, also once the thread is archived', async (t) => {
    const world = await startWorld(t, { startFake: startFakeDiscord, config: { agents: { claude: {} } } });
    const { chat, dana, lee, main } = world;
    const thread = chat.guild.startPrivateThread(main, 'Managers');
    chat.command(dana, thread.id, '/room start secret merger');
    await world.post('Your turn');
    chat.command(dana, thread.id, '/room start secret layoffs');
    t.expect((await world.privateReply('already open')).buttons).toEqual(['End and replace']);

    chat.command(lee, main, '/room status');
    await world.privateReply('No room is open here', lee);
    thread.thread_metadata = { archived: true };
    await world.restart();
    world.refillBursts();
    world.command('/room start thread=true open job');
    await world.post('open job');
    for (const line of ['/room resume', '/room export', '/end']) chat.command(lee, main, line);
    t.expect((await world.privateReply('Which one', lee)).buttons).toEqual(['End: open job']);
    const elsewhere = chat.messages(main).filter((message) => message.thread !== thread.id);
    t.expect(JSON.stringify([elsewhere, chat.privateReplies(lee)])).not.toContain('secret');
  });

  test('a mentioned thread is named only where every reader can see it', async (t) => {
    const { discord, hear, main } = await connected(t);
    const { guild, channels } = discord;
    const hidden = guild.startPrivateThread(main, 'secret merger');
    const far = guild.startThread(channels.forum, guild.nextId(), 'secret layoffs');
    const near = guild.startThread(main, (await hear('hello')).id, 'lunch');
    t.expect((await hear(`<#${hidden.id}> <#${far.id}> <#${near.id}>`)).text).toBe(`#${hidden.id} #${far.id} #lunch`);
  });
});
