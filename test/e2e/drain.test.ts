import { describe, test } from 'vitest';
import { apiOf } from '../support/control-api.ts';
import { fastForwardUntil, until } from '../support/wait.ts';
import { MINUTE, PLATFORMS, startWorld } from '../support/world.ts';

const CUT_OFF = /cut off|interrupted|did not finish/;
const texts = (messages) => messages.map(({ text }) => text);

describe.concurrent('a drain of the program', () => {
  test('lets the turn finish, and leaves its hand-off and new messages to the bot that waits to start', async (t) => {
    const world = await startWorld(t, { program: true });
    const { chat, clis, machine, dana, lee } = world;
    clis.script('claude', [{ gate: 'go' }, { command: 'make deploy' }, 'Mine is done. [NEXT: codex]']);
    clis.script('codex', 'Reviewed. [DONE]', 'Elsewhere. [DONE]');
    world.mention('claude go');
    await world.prompt('claude');
    const old = world.bot();
    const command = await machine.start(['shutdown', '--drain']).printed("waiting for claude's turn.");
    t.expect(await machine.run(['health'])).toMatchObject({ code: 0, stdout: t.expect.stringContaining('draining: ') });
    const next = await machine.start(['start']).printed('is finishing its turns');

    const other = chat.addChannel();
    chat.invite(other);
    for (const text of ['codex look at this', 'codex and at that']) chat.say(lee, other, `${chat.mention()} ${text}`);
    await world.privateReply('runs when Roomful is back', lee);
    clis.release('go');
    await command.printed('which waits for an approval');
    await world.click('Approve');
    t.expect(await old.exited).toBe(0);
    t.expect(texts(world.replies())[0]).toContain('Mine is done.');
    t.expect(old.logs.filter(({ msg }) => msg === 'Turn started')).toHaveLength(1);
    t.expect(await command.exited).toBe(0);

    await until(() => world.replies().length === 2 && world.replies(other).length === 1);
    t.expect(await next.stop('SIGUSR2')).toBe(0);
    t.expect([clis.prompts('claude').length, clis.prompts('codex').length]).toEqual([1, 2]);
    t.expect(texts(clis.prompts('codex')).join()).toMatch(/look at this[^]*and at that/);
    t.expect([chat.privateReplies(lee).length, chat.privateReplies(dana).length]).toEqual([1, 0]);
    t.expect(texts([...world.posts(), ...world.posts(other)]).join()).not.toMatch(CUT_OFF);
  });

  test('ends at once on a plain shutdown, and a bot that waits can be stopped', async (t) => {
    const world = await startWorld(t, { program: true });
    world.clis.script('claude', { hang: true });
    world.mention('go');
    await world.prompt('claude');
    const old = world.bot();
    old.child.kill('SIGUSR2');
    await old.printed('Draining');
    const next = await world.machine.start(['start']).printed('is finishing its turns');
    t.expect(await next.stop('SIGTERM')).toBe(0);
    t.expect((await world.machine.run(['shutdown'])).stdout).toContain('The bot has stopped');
    t.expect(await old.exited).toBe(0);
  });
});

describe.concurrent('a draining bot', () => {
  /** Starts a turn and then a drain. `done` says whether that has ended. */
  async function drainDuring(t, steps, options = {}) {
    const world = await startWorld(t, { config: { agents: { claude: {} } }, ...options });
    world.clis.script('claude', steps);
    world.mention('go');
    await world.prompt('claude');
    const api = apiOf(world);
    let done = false;
    void world.bot().server.shutdownRequested.then(() => (done = true));
    const stream = await api.listen('/api/events');
    t.expect((await api.call('/api/shutdown', { body: { drain: 'yes' } })).status).toBe(400);
    await api.client.shutdown(true);
    await until(() => stream.events.some(({ event }) => event === 'draining'));
    stream.close();
    const waits = async () => (await api.client.status()).waitingFor.map(({ what }) => what).join();
    return { world, done: () => done, waits };
  }

  test.for(PLATFORMS)('keeps a message out of the running turn on $platform', async ({ startFake }, t) => {
    const { world, done } = await drainDuring(t, [{ gate: 'go' }, 'First.'], { startFake });
    world.mention('one more thing');
    await world.privateReply('runs when Roomful is back');
    world.clis.release('go');
    await until(done);
    t.expect([world.replies().length, world.clis.prompts('claude').length]).toEqual([1, 1]);
    t.expect(world.clis.midTurnMessages('claude')).toEqual([]);
    await world.restart();
    t.expect(await world.prompt('claude', 2)).toContain('one more thing');
  });

  test('leaves no card or progress message that says an agent is speaking', async (t) => {
    const { world, done } = await drainDuring(t, [{ gate: 'go' }, 'Mine. [NEXT: codex]'], { config: {} });
    const shown = () => texts(world.posts()).join('\n');
    await fastForwardUntil(world, () => shown().includes('claude is working'));
    world.clis.release('go');
    await until(done);
    await world.stop();
    t.expect(shown()).not.toMatch(/Speaking|is working/);
    t.expect(shown()).toContain('Waiting until Roomful has restarted · Next: codex');
    await world.start();
    await fastForwardUntil(world, () => !shown().includes('has restarted'));
  });

  test('parks a question that nobody answers, which is answered after the next start', async (t) => {
    const { world, done, waits } = await drainDuring(t, [{ ask: [{ text: 'Which?', choices: ['Red', 'Blue'] }] }]);
    await world.post('Which?');
    t.expect(await waits()).toContain("claude's turn, which waits for an answer");
    t.expect(done()).toBe(false);
    world.clock.advance(15 * MINUTE);
    await fastForwardUntil(world, done);
    await world.restart();
    await world.click('Blue');
    t.expect(await world.prompt('claude', 2)).toContain('Blue');
    t.expect(texts(world.posts()).join()).not.toMatch(CUT_OFF);
  });

  test('does not wait for ever for an agent that asks again and again', async (t) => {
    const { world, done, waits } = await drainDuring(
      t,
      ['a', 'b', 'c', 'd', 'e', 'f'].map((name) => ({ command: `make ${name}` })),
    );
    for (const name of ['a', 'b', 'c', 'd']) {
      await until(
        async () =>
          (await waits()).includes('an approval') && world.clis.decisions('claude').length === 'abcd'.indexOf(name),
      );
      t.expect(done()).toBe(false);
      world.clock.advance(15 * MINUTE);
    }
    await fastForwardUntil(world, done);
    t.expect(world.clis.decisions('claude').filter(({ allowed }) => allowed)).toEqual([]);
  });

  test('waits only a minute for a reply that cannot be posted, and loses nothing', async (t) => {
    const { world, done, waits } = await drainDuring(t, [{ gate: 'go' }, 'Last words.']);
    await world.post('claude');
    const release = world.chat.hold('post');
    world.clis.release('go');
    await until(async () => /^\d unsent posts?$/.test(await waits()));
    t.expect(done()).toBe(false);
    world.clock.advance(MINUTE);
    await fastForwardUntil(world, done);
    release();
    await world.restart();
    await fastForwardUntil(world, () => world.replies().length > 0);
    t.expect(texts(world.replies())).toEqual([t.expect.stringContaining('Last words.')]);
  });
});
