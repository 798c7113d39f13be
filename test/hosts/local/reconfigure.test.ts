import { describe, test } from 'vitest';
import { bench } from '../test-host.ts';

describe.concurrent('a new config', () => {
  test('restarts a warm process in the same session, but only if something changed', async (context) => {
    const { host, options, fakes, turn } = await bench(context, 'claude');
    const [agent] = options.agents;
    const { session } = await turn('one');
    host.reconfigure({ ...options, agents: [structuredClone(agent)], env: { ...options.env } });
    await turn('two', { session });
    context.expect(fakes.launches('ada')).toHaveLength(1);

    const agents = [{ ...agent, model: 'haiku' }];
    host.reconfigure({ ...options, agents });
    await turn('three', { session });
    host.reconfigure({ ...options, agents, env: { ...options.env, ANTHROPIC_API_KEY: 'new' } });
    await turn('four', { session });
    const [, second, third] = fakes.launches('ada');
    context.expect(second.argv).toContain('haiku');
    context.expect(third.env.ANTHROPIC_API_KEY).toBe('new');
    context.expect(fakes.prompts('ada')[3].history).toHaveLength(3);
  });

  test('leaves a running turn alone, and lets in a waiting one when the limit rises', async (context) => {
    const { host, options, fakes, start } = await bench(context, 'claude', { limits: { turns: 1 } });
    const running = start(['Begun. ', { gate: 'go' }, 'Ended.']);
    await running.said('Begun.');
    const waiting = host.reserve('next');
    host.reconfigure({ ...options, agents: [], limits: { turns: 2, processes: 2 } });
    await waiting;
    fakes.release('go');
    context.expect((await running.result()).text).toBe('Begun. Ended.');
    context.expect(host.agents()).toEqual([]);
  });
});
