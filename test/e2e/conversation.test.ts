import { existsSync } from 'node:fs';
import { describe, test } from 'vitest';
import { isRunning } from '../support/fake-clis.ts';
import { until } from '../support/wait.ts';
import { PLATFORMS, startWorld } from '../support/world.ts';

describe.concurrent.each(PLATFORMS)('the built program on $platform', ({ startFake }) => {
  test('carries a job from /room start through a hand-off, an approval, an aside and an answer to /end', async (t) => {
    const world = await startWorld(t, { startFake, program: true });
    const { chat, clis, dana, lee, main } = world;
    clis.script('claude', 'retry.ts:88 makes a new idempotency key for each attempt. [NEXT: codex]');
    clis.script(
      'codex',
      [
        { command: 'npm test -- retry', creates: 'ran' },
        'Confirmed with a failing test. Fix it here or in the client? [NEXT: Dana]',
      ],
      'Fixed here. [DONE]',
    );

    world.command('/room start agents=claude,codex Why does checkout double-charge on retry?');
    const card = await world.post('Speaking: codex');
    t.expect(card.text).toContain('Why does checkout double-charge on retry?');
    t.expect(card.text).toContain('claude, codex · round-robin · workspace shop · asks before changing anything');
    t.expect(card.text).toContain('Next: you · 1 turn · $0.01');
    t.expect(card.buttons).toEqual(['Stop', 'End']);
    t.expect(await world.prompt('codex')).toMatch(/double-charge[^]*idempotency key/);

    t.expect((await world.click('Approve')).code).toEqual([t.expect.stringContaining('npm test -- retry')]);
    await world.post('Waiting for Dana to answer codex');
    t.expect(existsSync(world.file('ran'))).toBe(true);

    chat.say(lee, main, `${chat.mention(dana)} lunch?`);
    world.say('here please');
    await world.post('Write to go on');
    t.expect(await world.prompt('codex', 2)).toMatch(/aside>\n@Dana lunch\?[^]*here please/);

    world.command('/end');
    await world.post(/^Ended by Dana · 3 turns · .+ · 3k tokens · \$0\.01 and 2 unpriced turns/);
    t.expect(world.replies().map(({ name }) => name)).toEqual(['claude', 'codex', 'codex']);
    t.expect(
      world
        .replies()
        .map(({ text }) => text)
        .join(),
    ).not.toMatch(/NEXT|DONE/);
    t.expect(clis.prompts('claude')).toHaveLength(1);
    t.expect(chat.pings, 'the request, the question and the end').toEqual([dana.id, dana.id, dana.id]);
    await until(() => [...clis.prompts('claude'), ...clis.prompts('codex')].every(({ pid }) => !isRunning(pid)));
  });

  test('on SIGTERM it tells the room, leaves no process and exits 0', async (t) => {
    const world = await startWorld(t, { startFake, program: true });
    world.clis.script('claude', [{ spawn: 'child' }, { hang: true }]);
    world.command('/room start go');
    const child = await until(() => world.clis.descendants('claude')[0]);
    t.expect(await world.bot().stop()).toBe(0);
    t.expect([child, world.clis.prompts('claude')[0].pid].filter(isRunning)).toEqual([]);
    t.expect(world.posts().filter(({ buttons }) => buttons.includes('Retry'))).toHaveLength(1);
  });
});
