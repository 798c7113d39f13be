import { existsSync } from 'node:fs';
import { describe, test } from 'vitest';
import { isRunning } from '../support/fake-clis.ts';
import { until } from '../support/wait.ts';
import { PLATFORMS, startWorld } from '../support/world.ts';

describe.concurrent.each(PLATFORMS)('the built program on $platform', ({ startFake }) => {
  test('killed mid-turn, it returns with its queue and one notice, cancels the open request and reruns nothing unasked', async (t) => {
    const world = await startWorld(t, { startFake, program: true });
    world.clis.script(
      'claude',
      [{ ignoreCancel: true }, { spawn: 'child' }, { command: 'touch a', creates: 'a' }],
      'second try',
    );
    world.command('/room start go');
    const question = await world.post('wants to');
    await world.post('is waiting for an approval');
    await world.restart('SIGKILL');
    await world.post('Cancelled, as the turn ended');
    await until(() => !isRunning(world.clis.descendants('claude')[0]));
    await world.restart('SIGKILL');
    world.chat.click(world.dana, question, 'Approve');
    await world.privateReply('settled already');
    t.expect(await world.status()).toContain('waiting for Retry or Skip · Next: codex');
    await world.post('cut off');
    t.expect(world.clis.prompts('claude')).toHaveLength(1);

    await world.click('Retry');
    await world.prompt('codex');
    await until(() => !world.posts().some(({ text }) => text.includes('is waiting for an approval')));
    t.expect(existsSync(world.file('a'))).toBe(false);
    // Posts keep their order, so a second notice would be here by now. Retry rewords the first.
    await world.post('second try');
    t.expect(world.posts().filter(({ text }) => /cut off|retried by/.test(text))).toHaveLength(1);
  });

  test('killed during a read-only turn, it runs that turn again by itself', async (t) => {
    const world = await startWorld(t, {
      startFake,
      program: true,
      config: { agents: { claude: { access: 'read-only' } } },
    });
    world.clis.script('claude', { hang: true }, 'the answer');
    world.command('/room start go');
    await world.prompt('claude');
    await world.restart('SIGKILL');
    await until(() => world.replies()[0]);
    await world.post(/^claude's turn was cut off.* so it runs again\.$/);
    t.expect(
      world.posts().map(({ name }) => name),
      'the card, the note and the reply',
    ).toEqual(['Roomful', 'Roomful', 'claude']);
  });

  test('killed just after a reply landed and before it knew, it does not post it again', async (t) => {
    const world = await startWorld(t, { startFake, program: true, config: { agents: { claude: {} } } });
    world.clis.script('claude', 'the answer [DONE]');
    world.chat.fail('post', 'lost', { containing: 'the answer' });
    world.command('/room start go');
    // On a slow start, the progress message holds these words first.
    await until(() => world.replies()[0]);
    await world.restart('SIGKILL');
    await world.post('Write to go on');
    t.expect(world.replies()).toHaveLength(1);
  });
});
