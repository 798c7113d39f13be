import { describe, test } from 'vitest';
import { until } from '../support/wait.ts';
import { MINUTE, PLATFORMS, startWorld } from '../support/world.ts';

const LOCK = Array.from({ length: 5000 }, (_, line) => `"package-${line}": "1.0.${line}",`).join('\n');

describe.concurrent.for(PLATFORMS)('on $platform', ({ startFake }) => {
  test('a deleted question comes back with /room status, and its outcome is posted', async (t) => {
    const world = await startWorld(t, { startFake });
    world.clis.script('claude', [{ command: 'make' }, 'Made.']);
    world.mention('claude: build it');
    world.chat.remove(await world.post('wants to run a command'));
    await world.post('A question was deleted here');
    world.command('/room status');
    const shown = await world.privateReply('wants to run a command');
    t.expect(shown.code).toEqual(['make']);
    world.chat.click(world.dana, shown, 'Approve');
    await world.post('Made.');
    await world.post('Approved by Dana');
    t.expect(world.chat.pings).toEqual([world.dana.id]);
  });

  test('what is owed while the bot is out of the channel goes out once it is back, in order', async (t) => {
    const world = await startWorld(t, { startFake });
    world.clis.script('claude', [{ gate: 'out' }, 'Yours. [NEXT: codex]']);
    world.clis.script('codex', [{ command: 'make' }, 'Made.']);
    world.mention('claude: build it');
    await world.post('Speaking: claude');
    world.chat.kick(world.main);
    world.clis.release('out');
    await world.prompt('codex');
    await until(() => /not_in_channel|Missing Access/.test(world.logs()));
    world.chat.invite(world.main);
    world.clock.advance(MINUTE);
    await world.click('Approve');
    await world.post('Made.');
    t.expect(world.replies().map(({ name }) => name)).toEqual(['claude', 'codex']);
  });

  test('a long request is one file and one question, and Stop keeps what was written', async (t) => {
    const world = await startWorld(t, { startFake });
    world.clis.script('claude', ['I will write the lock file.', { edit: 'lock.json', content: LOCK }]);
    world.mention('claude: lock it');
    const question = await world.post('is whole in the file above');
    t.expect(question.buttons).toContain('Approve');
    const files = world.posts().flatMap((post) => post.files);
    t.expect(files).toHaveLength(1);
    t.expect(files[0].content.toString()).toContain(LOCK.replace(/^/gm, '+'));
    world.command('/room status');
    t.expect(await world.privateReply('too much to show here')).toMatchObject({
      code: [],
      buttons: [...question.buttons, 'Post it whole'],
    });
    world.say('stop');
    t.expect((await world.post('cut off before it had finished')).text).toContain('I will write the lock file.');
  });

  test('where files are refused, the unsent parts of a request are dropped once it is dead', async (t) => {
    const world = await startWorld(t, { startFake });
    world.chat.fail('upload', {
      error: startFake === PLATFORMS[0].startFake ? 'missing_scope' : 'Missing Permissions',
    });
    world.clis.script('claude', [{ edit: 'lock.json', content: LOCK }]);
    world.mention('claude: lock it');
    await world.post('"package-0"');
    world.say('stop');
    await world.post('Dana stopped claude');
    await world.post('Cancelled, as the turn ended');
    t.expect(world.posts().filter(({ text }) => text.includes('"package-4999"'))).toEqual([]);
  });
});

describe.concurrent('on Slack', () => {
  test('a file that is denied holds up no later post', async (t) => {
    const world = await startWorld(t);
    world.chat.fail('upload', { error: 'access_denied' }, { times: 100 });
    world.command('/room start');
    await world.post('New room');
    world.command('/room export');
    await world.post(/The file .* could not be posted/);
  });

  test('a request that is posted whole says that a part is masked', async (t) => {
    const world = await startWorld(t);
    world.clis.script('claude', { command: `echo ghp_${'a1B2'.repeat(9)} ${'y '.repeat(5000)}` });
    world.mention('claude: go');
    await world.post('is whole in the file above');
    world.command('/room status');
    world.chat.click(world.dana, await world.privateReply('too much to show here'), 'Post it whole');
    const copies = () => world.posts().filter(({ text }) => text.includes('wants to run a command'));
    t.expect((await until(() => copies()[1])).text).toContain('1 part is masked');
  });
});

describe.concurrent('a Discord thread', () => {
  async function inThread(t) {
    const world = await startWorld(t, { startFake: PLATFORMS[1].startFake, config: { room: { threads: true } } });
    world.clis.script('claude', [{ command: 'make' }, { hang: true }]);
    world.mention('claude: build it');
    return { world, question: await world.post('wants to run a command') };
  }

  test('that is archived is reopened for an edit', async (t) => {
    const { world, question } = await inThread(t);
    world.chat.archive(question.thread);
    world.clock.advance(15 * MINUTE);
    t.expect(await world.post('nobody answered')).toMatchObject({ id: question.id, buttons: [] });
  });

  test('that is locked gets its edit when it is unlocked, also after a restart', async (t) => {
    const { world, question } = await inThread(t);
    world.chat.archive(question.thread, { locked: true });
    world.clock.advance(15 * MINUTE);
    await until(() => world.chat.calls('unarchive').length > 0);
    await world.restart();
    await until(() => world.logs().includes('Thread is locked'));
    world.chat.archive(question.thread);
    world.clock.advance(MINUTE);
    t.expect(await world.post('nobody answered')).toMatchObject({ id: question.id, buttons: [] });
    await world.post('cut off when Roomful stopped');
  });
});
