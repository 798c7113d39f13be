import { readFileSync } from 'node:fs';
import { describe, test } from 'vitest';
import { Draft } from '../../src/router/draft.ts';
import { close } from '../../src/router/lifecycle.ts';
import { openStore } from '../../src/store/open.ts';
import { database, filesHolding, transcripts } from '../store/database.ts';
import { tempFolder } from '../support/folders.ts';
import { startRepositoryWorld } from '../support/repository-world.ts';
import { fastForwardUntil } from '../support/wait.ts';
import { MINUTE, PLATFORMS, startWorld } from '../support/world.ts';

const HOUR = 60 * MINUTE;
const HANDS_OVER = 'Refunds half done. Which card? [NEXT: human]';

/** Dana has asked for refunds in `channel`, and claude has replied. */
async function afterReply(t, startFake, reply, { channel = 'main', config = {}, start = startWorld, keys = '' } = {}) {
  const started = await start(t, { startFake, config: { agents: { claude: { access: 'edit' } }, ...config } });
  const world = started.world ?? started;
  const { chat, clis, clock, dana } = world;
  const here = chat.channels[channel];
  const wait = (look) => fastForwardUntil(world, look);
  const rooms = () => world.bot().roomManager.platformStatuses()[0].rooms;
  const isQuiet = () => rooms().every(({ turns, tasks, outbox }) => turns.length + tasks.length + outbox.length === 0);
  const post = (text) => wait(() => world.posts(here).findLast((each) => each.text.includes(text)));
  const mention = (person, text, extra?) => chat.say(person, here, `${chat.mention()} ${text}`, extra);
  clis.script('claude', reply);
  mention(dana, `${keys}add the refund endpoint`);
  await wait(() => rooms()[0]?.turnsBegun > 0 && isQuiet());
  return {
    world,
    here,
    wait,
    rooms,
    isQuiet,
    post,
    mention,
    prompt: (n) => wait(() => clis.prompts('claude')[n - 1]),
    offer: () => wait(() => world.posts(here).findLast(({ buttons }) => buttons.includes('New room'))),
    reply: (person, text) => wait(() => chat.privateReplies(person).findLast((each) => each.text.includes(text))),
    /** The bot is down for the night, during which `act` happens. */
    night: async (act?: () => unknown) => {
      await world.stop();
      clock.advance(2 * MINUTE);
      await act?.();
      clock.advance(12 * HOUR);
      await world.start();
      world.refillBursts();
    },
    closes: async () => {
      clock.advance(9 * HOUR);
      await post('Closed after');
      await wait(() => rooms().length === 0);
    },
  };
}

describe.concurrent.each(PLATFORMS)('on $platform', ({ startFake }) => {
  test('a room takes the answer days later, also one that was written while the bot was down', async (t) => {
    const script = [{ edit: 'refunds.js', content: 'half' }, HANDS_OVER];
    const { world, wait, night, prompt, isQuiet } = await afterReply(t, startFake, script, {
      start: startRepositoryWorld,
    });
    const { chat, clis, lee } = world;
    await night();
    world.clock.advance(7 * 24 * HOUR);
    clis.script('claude', 'And partial ones? [NEXT: Dana]');
    for (const text of ['thanks', '// lunch?', `${chat.mention(lee)} lunch?`, 'the original card']) world.say(text);
    const second = await prompt(2);
    t.expect(second.text).toContain('the original card');
    t.expect(second.history.join()).toContain('add the refund endpoint');
    t.expect(readFileSync(`${clis.launches('claude').at(-1).cwd}/refunds.js`, 'utf8')).toBe('half');

    await wait(() => world.replies().length === 2 && isQuiet());
    await night(() => chat.say(world.dana, world.main, 'yes, those too', { thread: world.replies()[1].id }));
    t.expect((await prompt(3)).text).toContain('yes, those too');
    t.expect(world.posts().filter(({ text }) => /not run|Closed after/.test(text))).toEqual([]);
  });

  test("someone else's mention of a long-waiting room is offered a thread, and the wait goes on", async (t) => {
    const { world, mention, offer, prompt, wait, post } = await afterReply(t, startFake, HANDS_OVER);
    world.clock.advance(9 * HOUR);
    const job = mention(world.lee, 'fix the login page');
    const question = await offer();
    t.expect(question.text).toMatch(/still waits[^]*add the refund endpoint[^]*Waiting for anyone to answer claude/);
    world.chat.click(world.lee, question, 'New room');
    t.expect(await prompt(2)).toMatchObject({ history: [], text: t.expect.stringContaining('fix the login page') });
    t.expect((await wait(() => world.replies()[1])).thread).toBe(job.id);
    await post('Lee chose New room');
    mention(world.dana, 'the original card');
    t.expect((await prompt(3)).history.join()).toContain('add the refund endpoint');
  });

  test('Continue runs the kept messages once, a day and a restart later, as they are by then', async (t) => {
    const { world, mention, offer, prompt, closes, night, post, reply, wait, isQuiet } = await afterReply(
      t,
      startFake,
      'Refunds half done.',
    );
    const { chat, dana, lee, machine } = world;
    await closes();
    const first = mention(dana, 'continue the refnd', { files: [{ name: 'spec.txt', content: 'in cents' }] });
    t.expect((await offer()).text).toMatch(
      /add the refund endpoint[^]*Last active .* UTC.*did not say that it was done/,
    );
    const secret = world.say('the password is hunter2hunter2');
    const last = world.say('and add a tset');
    await reply(dana, 'Your 3 messages');
    chat.remove(secret);
    chat.edit(first, `${chat.mention()} continue the refund`);
    await wait(() =>
      database(machine.home)
        .keys()
        .some((key) => database(machine.home).get(key).includes('continue the refund')),
    );
    await wait(() => filesHolding(machine.home, 'hunter2').length === 0);
    await night(() => chat.edit(last, 'and add a test'));

    const question = await offer();
    chat.click(lee, question, 'Continue');
    chat.click(dana, question, 'New room');
    const { text, history } = await prompt(2);
    t.expect(text).toMatch(/continue the refund[^]*spec\.txt/);
    t.expect(history.join()).toContain('add the refund endpoint');
    t.expect((await post('Lee chose Continue')).buttons).toEqual([]);
    await reply(dana, 'settled already');
    await wait(isQuiet);
    const [room, ...others] = await transcripts(machine.home);
    const said = room.messages.filter(({ name }) => name === 'Dana').map((each) => each.text);
    t.expect([said, others]).toEqual([['add the refund endpoint', 'continue the refund', 'and add a test'], []]);
    await wait(
      () =>
        !database(machine.home)
          .keys()
          .some((key) => key.startsWith('pending/')),
    );
  });

  test('in a direct message, a late request is kept for New room, and a deleted one settles its offer', async (t) => {
    const { world, here, offer, prompt, closes, night, post } = await afterReply(t, startFake, 'Which card?', {
      channel: 'direct',
    });
    const { chat, dana } = world;
    await closes();
    chat.say(dana, here, 'thanks');
    const mistake = chat.say(dana, here, 'wrong window');
    await offer();
    chat.remove(mistake);
    await post('That message was deleted');
    await night(() => chat.say(dana, here, 'fix the login page'));
    const question = await offer();
    t.expect(question.text).toContain('claude asked a question');
    chat.click(dana, question, 'New room');
    t.expect(await prompt(2)).toMatchObject({ history: [], text: t.expect.stringContaining('fix the login page') });
  });
});

describe.concurrent('on one platform', () => {
  const [{ startFake }] = PLATFORMS;

  test('a room that an earlier release closed while it waited takes its answer', async (t) => {
    const { world, rooms, night, prompt } = await afterReply(t, startFake, HANDS_OVER);
    const [{ id }] = rooms();
    await night(async () => {
      const store = await openStore(world.machine.home);
      const log = store.log(id);
      const draft = new Draft(await log.load(), world.clock.now());
      close(draft, 'Closed after 8 h without a turn');
      await log.append({ at: draft.now, events: draft.events.filter(({ type }) => type !== 'awake') });
      await store.close();
      world.chat.say(world.lee, world.main, 'anyone for lunch');
      world.say('the original card');
    });
    const { text, history } = await prompt(2);
    t.expect(text).toContain('the original card');
    t.expect(text).not.toContain('lunch');
    t.expect(history.join()).toContain('add the refund endpoint');
  });

  test('an answer is fetched from under a hand-over that has scrolled far up', async (t) => {
    const { world, night, prompt } = await afterReply(t, startFake, HANDS_OVER);
    const { chat, dana, otherBot, main } = world;
    await world.stop();
    for (let n = 0; n < 200; n++) chat.say(otherBot, main, `build ${n} passed`);
    world.clock.advance(HOUR);
    await world.start();
    await world.status();
    await night(() => chat.say(dana, main, 'the original card', { thread: world.replies()[0].id }));
    t.expect((await prompt(2)).text).toContain('the original card');
  });

  test('finished work, a room that a person ended and `start` make no offer', async (t) => {
    const { world, closes, prompt, wait, isQuiet, rooms, post } = await afterReply(t, startFake, 'Added. [DONE]');
    const next = async (n, text, reply) => {
      world.clis.script('claude', reply);
      world.mention(text);
      t.expect((await prompt(n)).history).toEqual([]);
      await wait(() => world.replies().length === n && isQuiet());
    };
    await closes();
    await next(2, 'second job', 'Half done.');
    world.command('/end');
    await post('Ended by');
    await next(3, 'third job', 'Half done.');
    await closes();
    await wait(() => rooms().length === 0);
    await next(4, 'start fourth job', 'Half done.');
  });

  test.for(['Continue', 'New room'])('if the place has been taken, %s opens a thread', async (label, t) => {
    const { world, closes, offer, prompt, reply, post, wait } = await afterReply(t, startFake, 'Half done.');
    const { chat, dana, lee } = world;
    await closes();
    const kept = world.mention('go on');
    const question = await offer();
    world.mention('with the tests');
    await reply(dana, 'Your 2 messages');
    chat.command(lee, world.main, '/room start');
    await post('Waiting for your first message');
    chat.click(dana, question, label);
    const { text, history } = await prompt(2);
    t.expect([text.includes('go on'), history.length]).toEqual([true, label === 'Continue' ? 1 : 0]);
    await wait(() => world.clis.prompts('claude').some(({ text }) => text.includes('with the tests')));
    await wait(() => world.replies().length > 1);
    t.expect(
      new Set(
        world
          .replies()
          .slice(1)
          .map(({ thread }) => thread),
      ),
    ).toEqual(new Set([kept.id]));
  });

  test('someone who may not use the room learns nothing of it, and cannot answer its offer', async (t) => {
    const { world, closes, offer, mention, prompt, reply } = await afterReply(t, startFake, 'Half done.');
    const { chat, dana, lee, workspace } = world;
    await closes();
    await world.stop();
    const workspaces = { shop: { path: workspace, allow: [dana.id] }, docs: { path: tempFolder() } };
    world.configure({ agents: { claude: {} }, workspaces });
    await world.start();
    world.mention('go on');
    chat.click(lee, await offer(), 'Continue');
    await reply(lee, 'You cannot use this room');
    mention(lee, 'write the docs');
    t.expect(await prompt(2)).toMatchObject({ history: [], text: t.expect.stringContaining('write the docs') });
  });

  test.for(['Continue', 'New room'])('%s runs each message once if the store fails at any write', async (label, t) => {
    const { world, closes, offer, reply, wait, isQuiet, post } = await afterReply(t, startFake, 'Half done.');
    const { chat, dana, machine } = world;
    const db = database(machine.home);
    world.expectErrors();
    await closes();
    world.mention('go on');
    world.mention('with the tests');
    await reply(dana, 'Your 2 messages');
    const question = await offer();
    db.failFrom(2);
    chat.click(dana, question, label);
    // Each start gets further, as after a crash at a later write.
    for (let writes = 3; await wait(() => db.hasFailed()); writes += 3) {
      await world.stop();
      db.mend();
      if (!db.keys().some((key) => key.startsWith('pending/') && db.get(key).includes('chosen'))) break;
      const release = chat.hold('connect');
      const started = world.start();
      db.failFrom(writes);
      release();
      await started;
    }
    await world.start();
    await post(`Dana chose ${label}`);
    await wait(isQuiet);
    const said = (await transcripts(machine.home)).flatMap(({ messages }) =>
      messages.filter(({ from }) => from === 'person'),
    );
    t.expect(said.map(({ text }) => text).sort()).toEqual(['add the refund endpoint', 'go on', 'with the tests']);
  });

  test.for([
    ['waits', HANDS_OVER, 'New room'],
    ['has closed', 'Half done.', 'New room'],
    ['has closed', 'Half done.', 'Continue'],
  ])('keys that repeat a room which %s get the offer, and are kept (%#)', async ([, answer, label], t) => {
    const workspaces = { shop: { path: tempFolder() }, api: { path: tempFolder() } };
    const { world, closes, offer, mention, prompt } = await afterReply(t, startFake, answer, {
      config: { workspaces },
      keys: 'workspace=api ',
    });
    if (answer === HANDS_OVER) world.clock.advance(9 * HOUR);
    else await closes();
    mention(world.lee, 'workspace=api go on');
    world.chat.click(world.lee, await offer(), label);
    const { text, history } = await prompt(2);
    t.expect([text.includes('>\ngo on\n'), history.length]).toEqual([true, label === 'Continue' ? 1 : 0]);
    t.expect(world.clis.launches('claude').at(-1).cwd).toBe(workspaces.api.path);
  });

  test('an older room reopens in the thread, waits there, and leaves the last room to be continued', async (t) => {
    const { world, closes, offer, prompt, post, night, wait, isQuiet } = await afterReply(
      t,
      startFake,
      'Added. [DONE]',
    );
    const { clis } = world;
    world.mention('end');
    const summary = await post('Ended by');
    clis.script('claude', 'Half done.', 'Which card? [NEXT: Dana]');
    world.mention('fix the login page');
    await post('Half done.');
    await closes();
    world.mention('one more thing', { thread: (await post('Added.')).id });
    await post('Which card?');
    await wait(isQuiet);
    await night(() => world.mention('the original card', { thread: summary.id }));
    t.expect((await prompt(4)).text).toContain('the original card');
    world.mention('go on');
    t.expect((await offer()).text).toContain('fix the login page');
  });

  test("a mention under a closed room's message during an outage is kept, and runs on a click", async (t) => {
    const { world, closes, prompt, post, night } = await afterReply(t, startFake, 'Half done.');
    await closes();
    await night(() => world.mention('go on', { thread: world.replies()[0].id }));
    const question = await post('It is in the transcript, but was not run');
    t.expect(world.clis.prompts('claude')).toHaveLength(1);
    world.chat.click(world.dana, question, 'Send to agents');
    const { text, history } = await prompt(2);
    t.expect([text.includes('go on'), history.length]).toEqual([true, 1]);
  });

  test('an offer that was left unanswered takes no message once another room has had the place', async (t) => {
    const { world, closes, offer, prompt, post } = await afterReply(t, startFake, 'Half done.');
    await closes();
    world.mention('go on');
    await offer();
    world.command('/room start');
    await post('Waiting for your first message');
    world.command('/end');
    await post('Ended by');
    world.mention('fix the login page');
    t.expect(await prompt(2)).toMatchObject({ history: [], text: t.expect.stringContaining('fix the login page') });
  });

  test('New thread still works after a restart', async (t) => {
    const { world, reply, prompt } = await afterReply(t, startFake, 'Half done.');
    world.command('/room start second job');
    const question = await reply(world.dana, 'Where should the new one go?');
    await world.restart();
    world.chat.click(world.dana, question, 'New thread');
    t.expect((await prompt(2)).text).toContain('second job');
  });
});
