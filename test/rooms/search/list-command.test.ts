import { cpSync } from 'node:fs';
import { join } from 'node:path';
import { describe, test } from 'vitest';
import { echoAgent } from '../../store/database.ts';
import { apiOf } from '../../support/control-api.ts';
import { tempFolder } from '../../support/folders.ts';
import { Machine } from '../../support/program.ts';
import { fastForwardUntil, until } from '../../support/wait.ts';
import { MINUTE, PLATFORMS, startWorld } from '../../support/world.ts';
import { roomSaying, storeRoom } from './stored-rooms.ts';

const agents = { ann: echoAgent('Ann answers.') };
const idOf = (n: number) => String(n).padStart(10, 'a');
const storeOf = (world) => world.bot().roomManager.services.store;

/** Stores ended rooms about `topic`, with the ids from `first` on. `opened` is as for `storeRoom`. */
async function storeEnded(world, topic: string, first: number, ...opened: object[]) {
  const room = roomSaying(topic).command('end');
  for (const [index, each] of opened.entries()) await storeRoom(storeOf(world), idOf(first + index), room, each);
}

/** The whole reply to `/room list`, which may be several messages. */
async function list(world, words = '', { person = world.dana, channel = world.main } = {}) {
  const before = world.chat.privateReplies(person).length;
  const replies = () => world.chat.privateReplies(person).slice(before);
  world.chat.command(person, channel, `/room list ${words}`.trim());
  const isLast = ({ text, buttons }) => buttons.length > 0 || /No room|no rooms|limit is|Open (?:here|in)/.test(text);
  const last = await fastForwardUntil(world, () => replies().find(isLast));
  return {
    last,
    buttons: last.buttons,
    text: replies()
      .map(({ text }) => text)
      .join('\n'),
  };
}

describe.concurrent.for(PLATFORMS)('/room list on $platform', ({ platform, startFake }) => {
  test('shows and finds the rooms of this channel, and resumes one', async (t) => {
    const world = await startWorld(t, { startFake, config: { agents } });
    const { chat, lee, main } = world;
    t.expect((await list(world)).text).toContain('There are no rooms in this channel yet');
    world.mention('mend the refunds');
    await fastForwardUntil(world, () => world.replies().length === 1);
    const aside = chat.say(lee, main, '// the Café wants integer cents');
    world.mention('end');
    await fastForwardUntil(world, () => world.posts().some(({ buttons }) => buttons.includes('Resume')));
    const [{ id }] = await apiOf(world).client.rooms();
    await storeEnded(world, 'refunds', 1, { place: { platform, channel: chat.channels.second } });

    const found = await list(world, `CAFE refund ${chat.mention(lee)}`);
    t.expect(found.text).toMatch(/“mend the refunds”\nDana, Lee · just now · Ended by Dana\nLee: “.*the Café wants/);
    t.expect(found.buttons).toEqual([`Resume ${id}`]);
    t.expect((await list(world, 'refunds')).text).not.toContain(idOf(1));
    t.expect((await list(world, 'x'.repeat(201))).text).toContain('the limit is 200');

    chat.edit(aside, '// the Café wants pennies');
    await until(async () => (await list(world, 'pennies')).text.includes('Lee: “'));
    chat.remove(aside);
    await until(async () => (await list(world, 'pennies')).text.includes('No room in this channel'));
    chat.click(world.dana, found.last, `Resume ${id}`);
    await until(async () => (await list(world)).text.includes('Open here'));
    world.mention('list the open bugs');
    await fastForwardUntil(world, () => world.replies().length === 2);

    world.mention('end');
    chat.say(lee, main, 'the invoices are late');
    world.mention('look into that');
    await fastForwardUntil(world, () => world.replies().length === 3);
    t.expect((await list(world, 'invoices')).text).toMatch(/“look into that”[^]*Lee: “the invoices are late”/);
    t.expect((await list(world, 'refunds')).text).not.toContain('look into that');
  });

  test('keeps hard topics as text, fits the limits, and counts only what the person may use', async (t) => {
    const config = ({ people }) => ({
      agents,
      workspaces: { shop: { path: tempFolder() }, payroll: { path: tempFolder(), allow: [people.dana.id] } },
    });
    const world = await startWorld(t, { startFake, config, env: { SHOP_TOKEN: 'Zq7-hunter-2291-xv' } });
    const place = { platform, channel: world.main };
    const topic = `\`<!here> @everyone ${world.chat.mention(world.lee)}”\n\u202e Zq7-hunter-2291-xv ${'<&*_'.repeat(99)} refunds`;
    await storeEnded(world, topic, 1, ...Array(12).fill({ place }));
    await storeEnded(world, 'refunds of salaries', 20, { place, settings: { workspace: 'payroll' } });

    const { text, buttons } = await list(world, 'refunds', { person: world.lee });
    t.expect(buttons).toHaveLength(10);
    t.expect(text).toContain('2 more rooms.');
    t.expect(text).toMatch(/“'<!here> @everyone \S+' \[secret\] <&\*_/);
    t.expect(text).not.toMatch(/salaries|hunter|\u202e/);
    t.expect(world.chat.pings).toEqual([]);
    t.expect((await list(world, 'refunds')).text).toMatch(/refunds of salaries[^]*3 more rooms\./);
    t.expect((await list(world, 'hunter')).text).toContain('No room');
  });
});

test.concurrent('nothing in a channel waits for a search, however that was asked for', async (t) => {
  const world = await startWorld(t, { config: { agents } });
  const { client } = apiOf(world);
  const { searcher } = world.bot().roomManager.services;
  const outcomes = [];
  searcher.matches = () => new Promise((resolve, reject) => outcomes.push({ resolve, reject }));
  world.command('/room list');
  world.mention('/room list refunds');
  await until(() => outcomes.length === 2);
  world.mention('mend the refunds');
  await world.post('Ann answers.');
  const [{ id }] = await client.rooms();
  const listed = client.command(id, 'list');
  await until(() => outcomes.length === 3);
  t.expect((await client.command(id, 'end')).room.open).toBe(false);

  outcomes[0].reject(new Error('disk I/O error'));
  for (const { resolve } of outcomes) resolve([]);
  await world.privateReply('The search failed (disk I/O error)');
  await world.privateReply('all of those words');
  t.expect((await listed).answer.text).toContain('There are no rooms');
});

test.concurrent("on Discord, a private thread's room is found only inside it, and few threads are looked up", async (t) => {
  const world = await startWorld(t, { startFake: PLATFORMS[1].startFake, config: { agents } });
  const { chat, main } = world;
  const inThread = (thread: string) => ({ place: { platform: 'discord', channel: main, thread } });
  const archived = Array.from({ length: 70 }, () => {
    const thread = { id: chat.guild.nextId(), name: 'Old', type: 11, parent_id: main };
    chat.guild.channels.set(thread.id, { ...chat.guild.channels.get(main), ...thread });
    return inThread(thread.id);
  });
  const hidden = chat.guild.startPrivateThread(main, 'Salaries').id;
  const deleted = chat.guild.nextId();
  await storeEnded(world, 'refunds', 1, ...archived);
  await storeEnded(world, 'refunds of salaries', 100, inThread(hidden), inThread(deleted));
  const before = chat.requests.length;
  const lookUps = () => chat.requests.slice(before).filter(({ method }) => method === 'channel').length;

  const { text } = await list(world, 'refunds');
  t.expect(text).toContain('At least 40 more rooms.');
  t.expect(text).not.toContain('salaries');
  t.expect((await list(world, 'salaries')).text).toContain('No room');
  t.expect((await list(world, 'salaries', { channel: hidden })).buttons).toEqual([`Resume ${idOf(100)}`]);
  t.expect(lookUps()).toBe(54);
});

test.concurrent('outside chat, the rooms are one channel, and the API and the shell search every room', async (t) => {
  const world = await startWorld(t, { config: { agents } });
  const { client, call, reach } = apiOf(world);
  const { searchIndex } = storeOf(world);
  await storeEnded(world, 'refunds in chat', 1, { place: { platform: 'slack', channel: world.main } });
  const ended = (await client.open({ text: 'refunds at home' })).room.id;
  await reach(ended, 'resting');
  await client.command(ended, 'end');
  const open = (await client.open({ text: 'invoices' })).room.id;
  await reach(open, 'resting');
  // Neither a room that has ended nor one from before the index waits for a search.
  await until(() => searchIndex.has(ended));
  await fastForwardUntil(world, () => searchIndex.has(idOf(1)), 5000);

  for (const { answer } of [await client.command(ended, 'list'), await client.open({ command: 'list' })]) {
    t.expect(answer.text.match(/(?<=^`)\w+/gm)).toEqual([open, ended]);
    t.expect(answer.text).toContain(`roomful chat --room ${open}`);
  }
  const isCurrent = async () => (await searchIndex.current([open]))[0];
  await client.post(open, { text: '// and receipts' });
  await fastForwardUntil(world, isCurrent, 10 * MINUTE);
  t.expect(await call('/api/rooms?search=REFUNDS+home')).toMatchObject({
    rooms: [{ id: ended, status: 'ended', match: { n: 1, text: 'refunds at home' } }],
    more: 0,
  });
  t.expect(await call('/api/rooms?search=refunds&limit=1')).toMatchObject({ rooms: [{}], more: 1 });
  t.expect(await call('/api/rooms?search=a&key=b')).toMatchObject({ status: 400 });
  const [resume] = (await client.command(open, 'list')).answer.buttons;
  await client.answer(open, resume.action);
  t.expect((await client.room(ended)).room.open).toBe(true);
  await client.command(ended, 'end');
  const typed = await world.machine.run(['chat'], `/room list\n/resume-${ended}\n/room list\n`);
  t.expect(typed.stdout).toMatch(/“refunds at home”\n.*Open here/);
  const { stdout } = await world.machine.run(['rooms', 'refunds', 'chat']);
  t.expect(stdout).toMatch(/^ROOM .* MATCH\naaaaaaaaa1 +ended .* Dana: refunds in chat\n$/);
});

test.concurrent('with no bot, the shell finds a room of format 1', async ({ expect }) => {
  const machine = new Machine();
  cpSync(join(import.meta.dirname, '../../fixtures/home-1'), machine.home, { recursive: true });
  const { stdout } = await machine.run(['rooms', 'zoe', '@dana']);
  expect(stdout).toMatch(/^ROOM .*\n\w+ +ended .* claude: Call it Café Zoë 🥐\.\n$/);
});
