import { writeFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { apiOf } from '../support/control-api.ts';
import { until } from '../support/wait.ts';
import type { Step } from './support/apis/api.ts';
import { CLIS, type Cli } from './support/mock-model.ts';
import { startRealWorld } from './support/room.ts';

/** Each CLI's default model, its list prices for a million tokens, and a call that costs 12 cents. */
const MODELS = {
  claude: { model: 'claude-opus-5-6', prices: [4, 0.2, 20], usage: { input: 24_000, cached: 20_000, output: 1000 } },
  codex: { model: 'gpt-6.3-astra', prices: [8, 0.4, 40], usage: { input: 9000, cached: 20_000, output: 1000 } },
  gemini: {
    model: 'gemini-3.1-pro-preview',
    prices: [2, 0.2, 12],
    usage: { input: 52_000, cached: 20_000, output: 1000 },
  },
};
const CALL = 0.12;
/** A stop takes tens of milliseconds, in which a model with no latency at all answers several times on a busy host. */
const LATENCY_MS = 100;
/** During a turn, Claude Code gives its cost in cents. */
const ROUNDING = 0.021;

async function startLooping(t, cli: Cli, access = 'read-only') {
  const { model, prices, usage } = MODELS[cli];
  const world = await startRealWorld(t, { agents: { [cli]: { model, access } }, room: { budget: { usd: 1 } } });
  const { client } = apiOf(world);
  let files = 0;
  /** Calls that each read another file, as Gemini ends a turn that repeats itself. */
  const reads = (length: number): Step[] =>
    Array.from({ length }, () => {
      const read = world.file(`${++files}.txt`);
      writeFileSync(read, `walrus-${files}\n`);
      return { read, usage, latencyMs: LATENCY_MS };
    });
  const costOf = ({ input, cached, output }) => (input * prices[0] + cached * prices[1] + output * prices[2]) / 1e6;
  /** What the mock would bill. */
  const billed = () => world.model.requests.reduce((sum, request) => sum + costOf(request.usage), 0);
  /** Waits until the room's figure has reached `atLeast`, and checks that it is not above the bill. */
  async function expectCounted(when: string, atLeast: () => number) {
    const figure = await until(async () => {
      const [{ totals }] = await client.rooms();
      const shown = totals.usd;
      expect(shown).toBeGreaterThanOrEqual(atLeast() - ROUNDING);
      return shown;
    });
    console.log(`${cli} ${when}: billed $${billed().toFixed(2)}, counted $${figure.toFixed(2)}`);
    expect(figure).toBeLessThanOrEqual(billed() + 0.005);
    return figure;
  }
  const paused = (times: number) =>
    until(
      () => world.posts().filter(({ text }) => text.includes('Paused: this room has used')).length === times,
      90_000,
    );
  return { ...world, usage, reads, billed, expectCounted, paused };
}

test.for(CLIS)(
  'a budget of one dollar holds a looping %s, and its figure survives Stop and kill -9',
  async (cli, t) => {
    const world = await startLooping(t, cli);
    const { model, reads, billed, expectCounted } = world;
    const counting = { text: 'Counting', endless: true, usage: { input: 0, cached: 0, output: 0 } };
    const isCounting = (times: number) =>
      until(() => model.requests.filter(({ usage }) => usage === counting.usage).length === times, 90_000);

    model.script(cli, ...reads(40));
    world.command('/room start Read everything');
    await world.paused(1);
    const atBudget = await expectCounted('at the budget', () => billed() - CALL);

    model.script(cli, ...reads(2), counting);
    await world.click('Continue');
    await isCounting(1);
    expect(billed() - 2 * CALL).toSatisfy((firstTurn: number) => firstTurn >= 1 && firstTurn < 1.5);
    // Only the CLI's own session holds what its tools returned.
    expect(world.seen(cli)).toMatch(/Read everything.*walrus-1\b.*walrus-7\b.*Carry on/);
    world.chat.click(world.dana, await world.post(/is working.*Counting/s), 'Stop');
    await until(() => model.requests.every(({ closed }) => closed));
    const afterStop = await expectCounted('after Stop', () => atBudget + 2 * CALL);

    model.script(cli, ...reads(2), counting);
    world.say('go on');
    await isCounting(2);
    await expectCounted('while it works', () => afterStop + 2 * CALL);
    await world.restart('SIGKILL');
    await expectCounted('after kill -9', () => afterStop + 2 * CALL);
  },
);

test('a looping subagent of claude is counted and stopped', async (t) => {
  const world = await startLooping(t, 'claude', 'full');
  const task = {
    name: 'Task',
    input: { description: 'Read', prompt: 'Read it all', subagent_type: 'general-purpose' },
  };
  world.model.script('claude', { tool: task, usage: world.usage }, ...world.reads(40));
  world.command('/room start Delegate');
  await world.paused(1);
  await world.expectCounted('with a subagent', () => world.billed() - CALL);
  expect(world.seen('claude')).not.toContain('Delegate');
  expect(world.billed()).toBeLessThan(1.5);
});
