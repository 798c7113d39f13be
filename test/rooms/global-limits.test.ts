import { describe, test } from 'vitest';
import { until } from '../support/wait.ts';
import { MINUTE, startWorld } from '../support/world.ts';

describe.concurrent('limits', () => {
  test('an exhausted quota shows its reset time, waits through a restart, and then runs by itself', async (t) => {
    const world = await startWorld(t);
    const resetsAt = Math.floor(world.clock.now() / MINUTE + 600) * MINUTE;
    world.clis.script('claude', { fail: 'quota', resetsAt }, 'Back again.');
    world.command('/room start claude: go');
    const question = await world.post('has run out of quota');
    t.expect(question.text).toContain(new Date(resetsAt).toISOString().slice(11, 16));
    t.expect(question.buttons).toEqual(['Retry', 'Skip', 'Give the seat to codex']);
    await world.restart();
    world.clock.advance(590 * MINUTE);
    t.expect(await world.status()).toContain('waiting for its quota');
    world.clock.advance(11 * MINUTE);
    await world.post('Back again.');
  });

  test('a quota that resets while the machine sleeps is not waited for again', async (t) => {
    const world = await startWorld(t);
    world.clis.script('claude', { fail: 'quota', resetsAt: world.clock.now() + 60 * MINUTE }, 'Back again.');
    world.command('/room start claude: go');
    await world.post('has run out of quota');
    await world.post('waiting for its quota');
    await world.status();
    world.clock.sleep(180 * MINUTE);
    world.clock.advance(5000);
    await world.post('Back again.');
  });

  test('the seat of an agent out of quota goes to another on a click, or to its fallback unasked', async (t) => {
    const agents = { claude: {}, codex: { fallback: 'gemini' }, gemini: { access: 'full' } };
    const world = await startWorld(t, { config: { agents } });
    world.clis.script('claude', { fail: 'quota' });
    world.clis.script('codex', { fail: 'quota' });
    world.clis.script('gemini', 'Standing in.');
    world.command('/room start agents=claude the walrus question');
    await world.click('Give the seat to codex');
    t.expect((await world.post('Standing in.')).name).toBe('gemini (for claude)');
    t.expect(await world.prompt('gemini')).toMatch(/a person is asked to approve[^]*the walrus question/);
  });

  test('a rate limit lets a burst through, then waits visibly, and Stop works during the wait', async (t) => {
    const agents = { claude: { rate_limit: { turns: 1, per: '1h', burst: 2 } } };
    const world = await startWorld(t, { config: { agents, room: { rounds: 4 } } });
    world.command('/room start go');
    const waiting = await world.post('claude is waiting for its rate limit');
    t.expect(world.clis.prompts('claude')).toHaveLength(2);
    world.chat.click(world.dana, waiting, 'Stop');
    await world.post('Dana stopped claude');
  });

  test('a price turns tokens into money, and the daily budget pauses every room until Continue', async (t) => {
    const agents = { codex: { price: { input: 1000, cached: 100, output: 2000 } } };
    const world = await startWorld(t, { config: { agents, daily_budget: { usd: 0.25 }, room: { threads: true } } });
    world.mention('one');
    t.expect((await until(() => world.replies()[0])).text).toContain('1k tokens · $0.30');
    await world.restart();
    world.refillBursts();
    // A step back over midnight brings no new budget.
    world.clock.step(-24 * 60 * MINUTE);
    world.mention('two');
    await world.post('today Roomful has used $0.30 of $0.25');
    t.expect(world.clis.prompts('codex')).toHaveLength(1);
    await world.click('Continue');
    await until(() => world.replies().length === 2);
  });
});
