import { describe, test } from 'vitest';
import { until } from '../../support/wait.ts';
import { startWorld } from '../../support/world.ts';
import { bench } from '../test-host.ts';

const CORRECTION = 'no, not that file';

describe.concurrent('steering', () => {
  test.for(['claude', 'codex'])('reaches %s within its turn, and is not sent again', async (agent, t) => {
    const world = await startWorld(t);
    const { clis } = world;
    clis.script(agent, [{ gate: 'go' }, { tool: 'cat b.ts' }, 'Changed b.ts. [DONE]'], 'Welcome. [DONE]');
    world.command(`/room start agents=${agent} fix it`);
    await world.prompt(agent);
    world.say(CORRECTION);
    await until(() => clis.midTurnMessages(agent)[0]?.includes(CORRECTION));
    clis.release('go');
    await until(() => world.replies()[0]?.text.includes('Changed b.ts.'));

    world.say('now the docs');
    await world.post('Welcome.');
    const [, next, ...more] = clis.prompts(agent);
    t.expect(more).toEqual([]);
    t.expect(next.text).toContain('now the docs');
    t.expect(next.text).not.toContain(CORRECTION);
    t.expect(next.history.filter((text) => text.includes(CORRECTION))).toHaveLength(1);
  });

  test('gemini gets it as its next turn', async (t) => {
    const world = await startWorld(t, { config: { agents: { gemini: {} } } });
    world.clis.script('gemini', [{ gate: 'go' }, 'Changed a.ts.'], 'Changed b.ts. [DONE]');
    world.command('/room start fix it');
    await world.prompt('gemini');
    world.say(CORRECTION);
    await world.status();
    world.clis.release('go');
    await world.post('Changed b.ts.');
    t.expect(world.clis.prompts('gemini').map(({ text }) => text)).toEqual([
      t.expect.not.stringContaining(CORRECTION),
      t.expect.stringContaining(CORRECTION),
    ]);
  });

  test.for(['claude', 'codex'])(
    '%s hears each message once, however it races with the end of a turn',
    async (agent, t) => {
      const world = await startWorld(t);
      const { clis } = world;
      world.command(`/room start agents=${agent} begin`);
      const words = Array.from({ length: 8 }, (_, n) => `word${n}`);
      for (const word of words) {
        const before = clis.prompts(agent).length + clis.midTurnMessages(agent).length;
        world.say(word);
        await until(() => clis.prompts(agent).length + clis.midTurnMessages(agent).length > before);
      }
      const heard = () => {
        const { history, text } = clis.prompts(agent).at(-1);
        return [...history, text].join().match(/word\d|the last/g);
      };
      await until(async () => !(await world.status()).includes('Speaking'));
      world.say('the last');
      await until(() => heard().includes('the last'));
      t.expect(heard()).toEqual([...words, 'the last']);
    },
  );

  test.for([
    [
      'To codex. [NEXT: codex] [FILE: a.ts] [REMEMBER: Tabs.]',
      'To gemini. [NEXT: gemini]',
      'To codex.\n\n[FILE: a.ts]\n\n[REMEMBER: Tabs.]\n\nTo gemini. [NEXT: gemini]',
    ],
    ['To codex. [NEXT: codex]', 'Noted.', 'To codex. [NEXT: codex]\n\nNoted.'],
    ['Fixed. [DONE]', 'Undone.', 'Fixed.\n\nUndone.'],
  ])('claude answers "%s" and then "%s" as one turn, with the cost of both', async ([first, second, reply], t) => {
    const { host, fakes, start } = await bench(t, 'claude');
    const turn = start([first, { gate: 'go' }]);
    fakes.script('ada', second);
    await turn.said(first);
    host.steer(turn.id, '7', '/clear');
    await until(() => fakes.midTurnMessages('ada')[0]);
    fakes.release('go');
    t.expect(await turn.result()).toMatchObject({
      text: reply,
      usage: { input: 400, cached: 1600, output: 20, usd: 0.02 },
    });
    t.expect(turn.all('steered')).toEqual([{ type: 'steered', id: '7' }]);
    t.expect(fakes.prompts('ada')[1].text).toBe('/clear');
  });

  test('the message that codex breaks off is no part of its reply', async (t) => {
    const { host, fakes, start } = await bench(t, 'codex');
    const turn = start([
      'Looking.',
      { tool: 'ls' },
      'Like so:\n```ts\nconst',
      { gate: 'go' },
      'The other file. [DONE]',
    ]);
    await turn.said('const');
    host.steer(turn.id, '7', CORRECTION);
    await until(() => turn.all('steered')[0]);
    fakes.release('go');
    t.expect((await turn.result()).text).toBe('Looking.\n\nThe other file. [DONE]');
  });
});
