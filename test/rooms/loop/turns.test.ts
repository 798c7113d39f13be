import { existsSync } from 'node:fs';
import { describe, test } from 'vitest';
import { isRunning } from '../../support/fake-clis.ts';
import { until } from '../../support/wait.ts';
import { MINUTE, startWorld } from '../../support/world.ts';

const solo = { config: { agents: { claude: {} } } };

describe.concurrent('turns', () => {
  test('agents that hand off for ever are paused at the cap until a person continues', async (t) => {
    const world = await startWorld(t, { config: { room: { max_turns: 2 } } });
    world.clis.script('claude', '[NEXT: codex]', 'went on');
    world.clis.script('codex', '[NEXT: claude]');
    world.command('/room start claude go');
    await world.post('2 turns since anyone gave direction');
    t.expect(world.clis.prompts('claude')).toHaveLength(1);
    await world.click('Continue', world.lee);
    await world.post('went on');
    t.expect((await world.post('continued by Lee')).buttons).toEqual([]);
  });

  test("a picked model holds for its room alone, in the same session and after a restart, at the CLI's price", async (t) => {
    const claude = { model: 'sonnet', models: ['opus'], price: { input: 0, output: 0 } };
    const world = await startWorld(t, { config: { agents: { claude } } });
    const { chat, clis, dana } = world;
    const models = () =>
      clis.launches('claude').flatMap(({ argv }) => argv.filter((_, n) => argv[n - 1] === '--model'));
    clis.script('claude', 'First.', 'Second.', 'Third.');
    world.command('/room start go');
    await world.post('First.');
    world.command('/room model');
    chat.click(dana, await world.privateReply('claude uses sonnet'), 'claude: opus');
    await world.post('Dana switched claude to opus in this room.');
    await world.restart();
    world.refillBursts();
    world.say('claude again');
    await world.post('Second.');
    t.expect(clis.prompts('claude')[1].history).toHaveLength(1);
    t.expect(await world.status()).toMatch(/claude \(opus\).*\$0\.01/s);
    chat.command(dana, chat.channels.second, '/room start go');
    await world.post('Third.', chat.channels.second);
    t.expect(models()).toEqual(['sonnet', 'opus', 'sonnet']);
  });

  test('an unknown name is explained, a quoted marker does nothing, and the card says who has the floor', async (t) => {
    const world = await startWorld(t);
    world.clis.script('claude', [{ tool: 'echo [NEXT: codex]' }, '> [NEXT: codex]\n\nAsk them. [NEXT: gpt]']);
    world.command('/room start go');
    await world.post('claude named "gpt"');
    await world.post('Your turn: claude named someone who is not here');
    t.expect(world.replies()[0].text).toContain('[NEXT: codex]');
    t.expect(world.clis.prompts('codex')).toEqual([]);
  });

  test('Stop ends an agent that ignores it, with its descendants, and its late words reach nobody', async (t) => {
    const world = await startWorld(t);
    world.clis.script(
      'claude',
      [{ ignoreCancel: true }, { spawn: 'child' }, { gate: 'late' }, 'too late [NEXT: codex]'],
      'fresh answer',
    );
    world.command('/room start go');
    const [child] = await until(() => world.clis.descendants('claude').length > 0 && world.clis.descendants('claude'));
    await world.click('Stop');
    await world.post('Dana stopped claude');
    world.say('claude again');
    await until(() => !isRunning(child));
    world.clis.release('late');
    await world.post('fresh answer');
    t.expect(world.replies()).toHaveLength(1);
    t.expect(world.clis.prompts('codex')).toEqual([]);
  });

  test("ending a room mid-turn ends its processes, and the old turn's words do not reach the next room", async (t) => {
    const world = await startWorld(t, solo);
    world.clis.script('claude', [{ ignoreCancel: true }, { gate: 'late' }, 'too late'], [{ gate: 'late' }, 'new room']);
    world.command('/room start one');
    await world.prompt('claude');
    world.command('/end');
    world.command('/room start two');
    await world.prompt('claude', 2);
    world.clis.release('late');
    await world.post('new room');
    await until(() => !isRunning(world.clis.prompts('claude')[0].pid));
    t.expect(world.replies()).toHaveLength(1);
  });

  test('a silent agent times out with a notice', async (t) => {
    const world = await startWorld(t, { config: { agents: { claude: { timeout: '5m' } } } });
    world.clis.script('claude', { hang: true });
    world.command('/room start go');
    await world.prompt('claude');
    await until(() => {
      world.clock.advance(MINUTE);
      return world.posts().some(({ text, buttons }) => text.includes('went silent') && buttons.includes('Retry'));
    });
    t.expect(world.replies()).toEqual([]);
  });

  test('a missing CLI fails only its own turn, with the reason, and Skip goes on with nothing lost', async (t) => {
    const world = await startWorld(t);
    world.clis.uninstall('claude');
    world.command('/room start the question');
    t.expect((await world.post('claude could not be started')).buttons).toEqual(['Retry', 'Skip']);
    await world.click('Skip');
    t.expect(await world.prompt('codex')).toContain('the question');
  });

  test('an expired login shows the fix and is not retried until someone says so', async (t) => {
    const world = await startWorld(t, solo);
    world.clis.script('claude', { fail: '401' }, 'back again, and past any usage limit or 429');
    world.command('/room start go');
    t.expect((await world.post('claude is not logged in')).text).toContain('login');
    t.expect(world.clis.prompts('claude')).toHaveLength(1);
    await world.click('Retry');
    await world.post('Your turn');
    t.expect(world.replies()).toHaveLength(1);
  });

  test('a brief throttle backs off and runs the same turn again, with no post', async (t) => {
    const world = await startWorld(t, solo);
    world.clis.script('claude', { fail: '429' }, 'the answer');
    world.command('/room start go');
    await world.post('Throttled, trying again shortly');
    world.clock.advance(5000);
    await world.post('the answer');
    t.expect(world.chat.pings).toEqual([]);
  });

  test('a rejected session is replaced once, from the transcript, with a notice', async (t) => {
    const world = await startWorld(t, solo);
    world.clis.script('claude', 'first answer', 'second answer');
    world.command('/room start the topic');
    await world.post('first answer');
    await world.stop();
    // A worker's process outlives the bot.
    const [{ pid }] = world.clis.prompts('claude');
    if (isRunning(pid)) process.kill(pid);
    await until(() => !isRunning(pid));
    world.clis.forgetSessions(world.host.env.HOME);
    await world.start();
    world.say('more');
    await world.post('second answer');
    await world.post('saved session is gone');
    t.expect(await world.prompt('claude', 2)).toMatch(/the topic[^]*first answer[^]*more/);
  });

  test('an overflowing context gets a new session, and the error is never an answer', async (t) => {
    const world = await startWorld(t, solo);
    world.clis.script('claude', { fail: 'context' }, 'the answer');
    world.command('/room start go');
    await world.post('the answer');
    const [first, second] = world.clis.prompts('claude');
    t.expect(second.session).not.toBe(first.session);
    t.expect(world.replies()).toHaveLength(1);
  });

  test('turns beyond the limit wait, visibly, and rooms that share a folder keep their own sessions', async (t) => {
    const world = await startWorld(t, { config: { agents: { claude: {} }, limits: { turns: 1 } } });
    const { second } = world.chat.channels;
    world.clis.script('claude', [{ gate: 'go' }, 'one']);
    world.command('/room start apples');
    await world.prompt('claude');
    world.chat.command(world.dana, second, '/room start pears');
    await world.post('waiting until the host has room', second);
    world.clis.release('go');
    await world.post('Your turn', second);
    world.say('more');
    await world.prompt('claude', 3);
    t.expect(world.clis.prompts('claude')[2].history.join()).toMatch(/^(?![^]*pears)[^]*apples/);
  });
});

describe.concurrent('approvals', () => {
  const config = (chat) => ({ agents: { claude: {} }, approvers: [chat.people.dana.id] });

  test('only an approver can approve, and only once', async (t) => {
    const world = await startWorld(t, { config });
    world.clis.script('claude', [{ command: 'touch a', creates: 'a' }, { command: 'touch b', creates: 'b' }, 'done']);
    world.command('/room start go');
    const question = await world.click('Approve', world.lee);
    await world.privateReply('Only an approver', world.lee);
    t.expect(existsSync(world.file('a'))).toBe(false);
    await world.click('Approve');
    await world.post('touch b');
    world.chat.click(world.dana, question, 'Approve');
    await world.privateReply('settled already');
    await world.click('Deny');
    await world.post('Your turn');
    t.expect(existsSync(world.file('a'))).toBe(true);
    t.expect(existsSync(world.file('b'))).toBe(false);
  });

  test('Allow for this room covers that exact command from then on', async (t) => {
    const world = await startWorld(t, { config });
    world.clis.script('claude', [{ command: 'npm test' }, { command: 'npm test' }, { command: 'npm publish' }]);
    world.command('/room start go');
    await world.click('Allow for this room');
    await world.post('npm publish');
    t.expect(world.clis.decisions('claude')).toMatchObject([{ allowed: true }, { allowed: true }]);
    t.expect(world.chat.pings).toHaveLength(1);
  });

  test('a request that nobody answers is denied at its deadline, and the turn goes on', async (t) => {
    const world = await startWorld(t, { config });
    world.clis.script('claude', [{ command: 'touch a', creates: 'a' }, 'went on']);
    world.command('/room start go');
    await world.post('wants to');
    world.clock.advance(15 * MINUTE);
    await world.post('went on');
    t.expect((await world.post('nobody answered in 15 min')).buttons).toEqual([]);
    t.expect(existsSync(world.file('a'))).toBe(false);
  });
});
