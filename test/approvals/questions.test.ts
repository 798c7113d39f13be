import { describe, test } from 'vitest';
import { apiOf } from '../support/control-api.ts';
import { MINUTE, PLATFORMS } from '../support/world.ts';
import { SECRET, startApprovalsWorld } from './support.ts';

describe.concurrent.each(PLATFORMS)('a question for an approver on $platform', ({ startFake }) => {
  test('pings approvers who can see it: once in a turn, and those in the room first', async (t) => {
    const w = await startApprovalsWorld(t, { startFake });
    const { chat, clis, main, lee, sam } = w;
    const approve = async (command: string) => {
      const question = await w.post(command);
      chat.click(lee, question, 'Approve');
      return question;
    };
    const finishLongJob = async (command: string, replies: number) => {
      w.clock.advance(MINUTE);
      await approve(command);
      await w.soon(() => w.replies().length === replies);
    };
    clis.script(
      'claude',
      [{ command: 'make one' }, { command: 'make two' }, 'built'],
      [{ command: 'make three' }, 'ok'],
    );
    w.mention('claude, build it');
    t.expect((await approve('make one')).text).toContain('Only an approver can answer. Roomful is asking Lee, Sam.');
    await w.post('make two');
    t.expect(w.takePings()).toEqual(['Lee', 'Sam']);
    await finishLongJob('make two', 1);
    t.expect(w.takePings(), 'the asker hears of the end').toEqual(['Dana']);

    chat.say(sam, main, `${chat.mention()} claude, once more`);
    t.expect((await w.post('make three')).text).not.toContain('Only an approver');
    t.expect(w.takePings(), 'the asker is an approver').toEqual(['Sam']);

    await finishLongJob('make three', 2);
    t.expect(w.takePings()).toEqual(['Sam']);
    clis.script('claude', [{ command: 'make four' }]);
    await w.soon(async () => /Your turn/.test(await w.status()));
    w.mention('claude, and again');
    await w.post('make four');
    t.expect(w.takePings(), 'Sam has written in the room').toEqual(['Sam']);
    t.expect([...w.inbox(lee), ...w.inbox(sam)]).toEqual([]);
  });

  test('goes by direct message where none can see it, and the first answer settles every copy', async (t) => {
    const w = await startApprovalsWorld(t, { startFake });
    const { chat, clis, dana, lee, sam } = w;
    const room = chat.directChannel(dana);
    clis.script('claude', [
      'Thinking of the layoffs. ',
      { command: `deploy ${SECRET}` },
      { command: 'make two' },
      'ok',
    ]);
    chat.say(dana, room, 'claude, plan the layoffs');
    const [lees, sams] = [await w.direct(lee, 'deploy'), await w.direct(sam, 'deploy')];
    t.expect(lees.text).toMatch(/^Asked by Dana · workspace shop · .*\nclaude wants to run/);
    t.expect(lees.code).toEqual(['deploy [secret]']);
    t.expect(lees.buttons).toEqual([
      'Approve',
      'Deny',
      'Deny with a reason',
      'Allow for this turn',
      'Allow for this room',
    ]);
    t.expect((await w.post('deploy', room)).text).toContain('Roomful is asking Lee, Sam by direct message.');
    const { client } = apiOf(w.world);
    const [{ id }] = w.bot().roomManager.platformStatuses()[0].rooms;
    t.expect((await client.room(id)).notices).toMatchObject([{ kind: 'question' }]);

    chat.click(sam, sams, 'Deny');
    await w.direct(lee, 'Denied by Sam');
    chat.click(lee, lees, 'Approve');
    await w.privateReply('settled already', lee);
    await w.direct(sam, 'make two');
    w.clock.advance(15 * MINUTE);
    for (const person of [lee, sam]) {
      await w.direct(person, 'nobody answered');
      t.expect(w.inbox(person).map(({ text, buttons }) => [text.split(' · ')[1], buttons])).toEqual([
        ['Denied by Sam', []],
        ['Denied, as nobody answered in 15 min', []],
      ]);
    }
    await w.soon(() => clis.decisions('claude').length === 2);
    t.expect(clis.decisions('claude')).toMatchObject([{ allowed: false }, { allowed: false }]);
    await w.post('→ @Dana', room);
    t.expect(w.takePings(), 'only the end of the long job').toEqual(['Dana']);
  });

  test('tells the asker when nobody can be reached, and follows who can be, and who is an approver', async (t) => {
    const w = await startApprovalsWorld(t, { startFake, workspace: { worktree: false } });
    const { chat, clis, main, dana, lee, sam } = w;
    w.hideChannel();
    for (const person of [lee, sam]) chat.blockDirect(person);
    w.shop.write('.env', 'KEY=1\n');
    clis.script('claude', '[FILE: .env]');
    w.mention('claude, send the settings');
    // In real time, as a job that has taken long pings its owner too.
    await w.world.post('wants to post');
    const lost = await w.post('No approver could be reached');
    t.expect(lost.text).toContain('A direct message to Lee, Sam could not be sent.');
    t.expect(w.takePings()).toEqual(['Dana']);

    chat.blockDirect(lee, false);
    w.command('/room status');
    await w.post('Roomful is asking Lee by direct message');
    const copy = await w.direct(lee, 'wants to post ".env"');
    t.expect(copy.text).toContain('for everyone in the room to read');

    chat.include(main, sam);
    w.setApprovers([sam.id]);
    await w.direct(lee, 'You are no longer asked');
    chat.click(sam, await w.post('Roomful is asking Sam.'), 'Show the question');
    t.expect(w.takePings()).toEqual(['Sam']);
    chat.click(sam, await w.privateReply('wants to post', sam), 'Deny');
    await w.post('Sam denied it');
    t.expect(w.inbox(lee).map(({ text }) => text)).toEqual(['You are no longer asked about this.']);
    t.expect(w.inbox(dana)).toEqual([]);
  });
});

test('a copy that is still to be sent does not go to someone who was removed while the bot was down', async (t) => {
  const w = await startApprovalsWorld(t, { workspace: { worktree: false } });
  const { chat, lee, sam } = w;
  w.hideChannel();
  w.shop.write('.env', 'KEY=1\n');
  chat.fail('openDirect', 'throttle', { retryAfter: 3600 });
  w.clis.script('claude', '[FILE: .env]');
  w.mention('claude, send the settings');
  await w.post('asking Lee, Sam by direct message');
  await w.soon(() => chat.calls('openDirect').length > 0);
  await Promise.all([w.stop(), w.soon(() => chat.sockets() === 0)]);
  w.setApprovers([sam.id]);
  await w.start();
  await w.direct(sam, 'wants to post');
  await w.post('Roomful is asking Sam by direct message');
  t.expect(w.inbox(lee)).toEqual([]);
});

describe.concurrent('where the platform tells less', () => {
  test('a Slack app from the released manifest asks by direct message, until an approver has written', async (t) => {
    const w = await startApprovalsWorld(t);
    const { chat, clis, main, lee } = w;
    for (const scope of ['channels:read', 'groups:read', 'im:write']) chat.removeScope(scope);
    await w.restart();
    clis.script('claude', [{ command: 'make one' }, { gate: 'joined' }, { command: 'make two' }]);
    w.mention('claude, build it');
    const copy = await w.direct(lee, 'make one');
    t.expect(w.inbox(lee)).toHaveLength(1);
    chat.click(lee, copy, 'Approve');
    await w.soon(() => clis.decisions('claude').length === 1);
    const said = chat.say(lee, main, `${chat.mention()} claude, I am here`);
    await w.soon(() => chat.acked(said));
    clis.release('joined');
    t.expect((await w.post('make two')).text).toContain('Roomful is asking Lee.');
    t.expect(w.inbox(lee)).toHaveLength(1);
  });

  test("when Slack fails to list a channel's members, the question goes by direct message, and holds up no post", async (t) => {
    const w = await startApprovalsWorld(t);
    const { chat, clis, lee } = w;
    chat.fail('members', 'crash');
    const release = chat.hold('openDirect');
    clis.script('claude', [{ command: 'make one' }, 'built']);
    w.mention('claude, build it');
    chat.click(lee, await w.post('asking Lee, Sam by direct message'), 'Approve');
    await w.post('built');
    release();
    await w.soon(() => w.bot().roomManager.platformStatuses()[0].rooms[0].outbox.length === 0);
    t.expect([...w.inbox(lee), ...w.inbox(w.sam)], 'it was answered before a copy could go out').toEqual([]);
  });

  test('a Discord role is asked outside a private thread, which a ping would add them to', async (t) => {
    const w = await startApprovalsWorld(t, { startFake: PLATFORMS[1].startFake });
    const { chat, clis, main, lee } = w;
    await w.stop();
    chat.guild.listsMembers = true;
    w.setApprovers([chat.group(lee)]);
    await w.start();
    const thread = chat.guild.startPrivateThread(main, 'Pay').id;
    clis.script('claude', [{ command: 'make one' }]);
    w.mention('claude, build it', { thread });
    chat.click(lee, await w.direct(lee, 'make one'), 'Approve');
    await w.post('Approved by Lee');
    t.expect(w.takePings()).toEqual([]);
  });
});
