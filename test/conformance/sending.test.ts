import { describe, test } from 'vitest';
import { fastForwardUntil, until } from '../support/wait.ts';
import { PLATFORMS, startWorld } from '../support/world.ts';

describe.concurrent.each(PLATFORMS)('sending on $platform', ({ startFake }) => {
  const solo = { startFake, config: { agents: { claude: {} } } };
  const firstLines = (world) => world.replies().map(({ text }) => text.split('\n')[0]);

  test("a reply appears once under the agent's name, without its markers, and is never edited", async (t) => {
    const avatar = 'https://example.com/hammer.png';
    const world = await startWorld(t, {
      startFake,
      config: { agents: { claude: { display_name: 'Builder', avatar }, codex: {} } },
    });
    world.clis.script('claude', 'Use `[NEXT: name]` so.\n\n**[next: Codex]**');
    world.command('/room start claude explain');
    await world.post('Your turn');
    await until(() => world.replies().length === 2);
    t.expect(world.replies()).toMatchObject([{ name: 'Builder', avatar, edits: 0 }, { name: 'codex' }]);
    t.expect(world.replies()[0].text).toMatch(/\[NEXT: name\]`? so\.\s+→ codex · .+ · 1k tokens · \$0\.01$/);
    t.expect(world.chat.pings).toEqual([]);
  });

  test('the card gives the floor back only once the last reply has landed', async (t) => {
    const world = await startWorld(t, solo);
    world.chat.fail('post', 'throttle', { retryAfter: 600, containing: 'Slow words' });
    world.clis.script('claude', 'Slow words');
    world.command('/room start go');
    await until(async () => (await world.status()).includes('Your turn'));
    await world.status();
    t.expect(world.posts()[0].text).not.toContain('Your turn');
    world.clock.advance(600_000);
    await world.post('Your turn');
    t.expect(firstLines(world)).toEqual(['Slow words']);
  });

  test('a long reply is split with its code whole, and the next agent gets all of it', async (t) => {
    const world = await startWorld(t, { startFake });
    const { longest } = world.chat;
    const lines = Array.from({ length: Math.ceil(longest / 16) }, (_, n) => `line ${n} 😀 <a> && *b*`);
    world.clis.script('claude', { say: `Before\n\`\`\`js\n${lines.join('\n')}\n\`\`\`\nAfter [NEXT: codex]` });
    world.command('/room start claude go');
    await world.post('Your turn');
    await until(() => world.replies().at(-1)?.name === 'codex');
    const parts = world.replies().slice(0, -1);
    t.expect(parts.length).toBeGreaterThan(1);
    t.expect(parts.flatMap(({ code }) => code).join('\n')).toBe(lines.join('\n'));
    t.expect(await world.prompt('codex')).toContain(lines.join('\n'));
  });

  test('nothing that an agent writes pings anyone, in a reply, progress, a request or an error', async (t) => {
    const world = await startWorld(t, solo);
    const loud = `@everyone @here @channel <!channel> <!here> <!subteam^S1> <@&1> ${world.chat.mention(world.lee)} `;
    world.clis.script('claude', [loud, { tool: loud }, { command: loud }, `${loud}\n\`\`\`\n${loud}\n\`\`\``], {
      crash: loud,
    });
    world.command('/room start go');
    await world.post('is waiting for an approval');
    await world.click('Deny');
    await world.post('Your turn');
    world.say('again');
    await world.post('claude failed');
    t.expect(world.chat.pings).toEqual([world.dana.id, world.dana.id]);
  });

  test('when the platform throttles or fails, every reply still arrives once and in order, and turns do not wait', async (t) => {
    const world = await startWorld(t, { startFake });
    world.clis.script('claude', 'one [NEXT: codex]', 'three');
    world.clis.script('codex', 'two [NEXT: claude]');
    world.chat.fail('post', 'throttle', { containing: 'one', retryAfter: 30 });
    world.chat.fail('post', 'crash', { containing: 'two' });
    world.command('/room start claude go');
    await world.prompt('claude', 2);
    t.expect(world.replies()).toEqual([]);
    world.clock.advance(30_000);
    await world.post('three');
    t.expect(firstLines(world)).toEqual(['one', 'two', 'three']);
    await until(() => !world.posts().some(({ text }) => text.includes('is working')));
  });

  test('a post whose response is lost appears once', async (t) => {
    const world = await startWorld(t, solo);
    world.clis.script('claude', 'the answer [DONE]');
    world.chat.fail('post', 'lost', { containing: 'the answer' });
    world.command('/room start go');
    await world.post('Write to go on');
    t.expect(firstLines(world)).toEqual(['the answer']);
  });

  test('a reply under a refused name, and one with no body, are still posted', async (t) => {
    const world = await startWorld(t, { startFake });
    world.chat.refuseName('claude');
    world.clis.script('claude', 'the answer [NEXT: codex]');
    world.clis.script('codex', '[DONE]');
    world.command('/room start claude go');
    t.expect((await world.post('the answer')).text).toContain('claude');
    t.expect((await world.post('done ·')).name).toBe('codex');
  });

  test('a slow turn shows one progress message, which goes when the reply lands', async (t) => {
    const world = await startWorld(t, solo);
    world.clis.script('claude', ['Reading the code. ', { tool: 'grep retry' }, { gate: 'go' }, 'Found it.']);
    world.command('/room start go');
    const progress = await world.post('grep retry');
    t.expect(progress).toMatchObject({ name: 'Roomful', buttons: ['Stop'], code: ['Reading the code.'] });
    world.clis.release('go');
    await until(() => !world.posts().some(({ id }) => id === progress.id));
    t.expect(world.replies()).toHaveLength(1);
    t.expect(world.posts()).toHaveLength(2);
  });

  test('no more progress is posted while a backlog of it waits to be removed', async (t) => {
    const ROOMS = 14;
    const slow = { type: 'exec', command: ['/bin/sleep', '1000'], access: 'read-only' };
    // Rooms that share a folder get a note, and their progress is then never removed.
    const config = { agents: { slow }, workspaces: {}, limits: { turns: ROOMS + 1 } };
    const world = await startWorld(t, { startFake, config });
    const [late, ...crowd] = Array.from({ length: ROOMS + 1 }, () => world.chat.addChannel());
    const working = (channel: string) => world.posts(channel).some(({ text }) => text.includes('is working'));
    const say = (channel: string, text: string) =>
      world.chat.say(world.dana, channel, `${world.chat.mention()} ${text}`);
    for (const channel of crowd) say(channel, 'go');
    await fastForwardUntil(world, () => crowd.every(working));
    for (const channel of crowd) say(channel, 'stop');
    say(late, 'go');
    await fastForwardUntil(world, () => working(late));
    t.expect(crowd.filter(working).length).toBeLessThanOrEqual(1);
  });

  test('progress that was throttled is dropped, never sent late, and holds up no reply', async (t) => {
    const world = await startWorld(t, solo);
    const staleEdits = () => world.chat.calls('edit').filter(({ body }) => body.includes('outdated'));
    world.clis.script('claude', [{ gate: 'first' }, { tool: 'outdated' }, { gate: 'last' }, 'Found it.']);
    world.chat.fail('edit', 'throttle', { containing: 'outdated', retryAfter: 120 });
    world.command('/room start go');
    await world.post('is working');
    world.clis.release('first');
    await fastForwardUntil(world, () => staleEdits().length > 0);
    world.clis.release('last');
    await world.post('Found it.');
    t.expect(world.posts()[0].text).not.toContain('Your turn');
    world.clock.advance(120_000);
    await world.post('Your turn');
    await fastForwardUntil(world, () => world.posts().length === 2);
    t.expect(staleEdits()).toHaveLength(1);
  });

  test('secrets are masked in every byte sent or logged, even where a reply is split or progress is cut', async (t) => {
    const secret = 'hunter2-5f1c9a7e3b-very-private';
    const world = await startWorld(t, { startFake, config: { agents: { claude: { env: { SHOP_API_KEY: secret } } } } });
    const [token] = Object.values(world.chat.env);
    const flood = { say: `${secret} `, repeat: Math.ceil(world.chat.longest / 8) };
    world.clis.script('claude', [flood, { tool: `curl ${secret}` }, { command: `echo ${secret}` }, token], {
      crash: `bad key ${secret}`,
    });
    world.command('/room start go');
    await world.post('is waiting for an approval');
    await world.click('Approve');
    await world.post('Your turn');
    world.say('again');
    t.expect((await world.post('claude failed')).text).toContain('bad key [secret]');
    const sent = world.chat.requests.map(({ body }) => body).join() + world.logs();
    t.expect(sent).not.toMatch(/hunter2|very-private/);
    t.expect(
      world
        .posts()
        .map(({ text }) => text)
        .join(),
    ).not.toContain(token);
  });
});
