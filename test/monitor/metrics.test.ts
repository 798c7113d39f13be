import { describe, test } from 'vitest';
import { apiOf } from '../support/api.ts';
import { until } from '../support/wait.ts';
import { startWorld } from '../support/world.ts';
import { eventfulWorld, scrape } from './scrape.ts';

describe.concurrent('/metrics', () => {
  test('counts a conversation by configured agent, and holds no name from chat', async (context) => {
    const { expect } = context;
    const world = await eventfulWorld(context);
    const { body, samples } = await scrape(world);
    expect(samples).toMatchObject({
      'turns_total{agent=claude,outcome=finished}': 1,
      'turns_total{agent=claude,outcome=failed}': 1,
      'turns_total{agent=claude,outcome=stopped}': 0,
      'turns_total{agent=codex,outcome=finished}': 1,
      'errors_total{agent=claude,kind=throttled}': 1,
      'errors_total{agent=codex,kind=crashed}': 1,
      'retries_total{agent=claude,reason=throttled}': 1,
      'rate_limit_wait_seconds_total{agent=claude,limit=provider}': 5,
      'rate_limit_waits_total{agent=codex,limit=config}': 1,
      'tokens_total{agent=codex,kind=input}': 200,
      'tokens_total{agent=codex,kind=cached}': 800,
      'tokens_total{agent=codex,kind=output}': 10,
      'cost_usd_total{agent=claude}': 0.01,
      'turn_duration_seconds_count{agent=codex}': 2,
      'message_size_bytes_sum{from=agent}': Buffer.byteLength('Schön.Two.'),
      'message_size_bytes_count{from=person}': 2,
      'send_errors_total{platform=slack,kind=throttled}': 1,
      'open_rooms{platform=slack}': 1,
      'open_rooms{platform=local}': 0,
      'connected{platform=slack}': 1,
    });
    expect(body).not.toMatch(new RegExp(`zebra|dana|${world.main}`, 'i'));
  });

  test('charges a failure to the agent that failed, not to its fallback', async (context) => {
    const world = await startWorld(context, {
      config: { agents: { claude: { fallback: 'codex' }, codex: {} }, room: { agents: ['claude'] } },
    });
    world.clis.script('claude', { fail: 'quota' });
    world.clis.script('codex', 'Standing in.');
    world.mention('go');
    await world.post('Standing in.');
    context.expect((await scrape(world)).samples).toMatchObject({
      'errors_total{agent=claude,kind=out-of-quota}': 1,
      'errors_total{agent=codex,kind=out-of-quota}': 0,
      'turns_total{agent=codex,outcome=finished}': 1,
    });
  });

  test('shows what is running and owed, and on the port needs the token', async (context) => {
    const { expect } = context;
    const world = await startWorld(context, { config: { web: { port: 0 } } });
    world.clis.script('claude', { hang: true });
    const release = world.chat.hold('post');
    world.mention('go');
    await world.prompt('claude');
    const { samples } = await scrape(world, { web: true });
    expect(samples['running_turns{platform=slack}']).toBe(1);
    expect(samples['outbox_depth{platform=slack}']).toBeGreaterThan(0);
    release();
    world.command('/end');
    await until(async () => {
      const now = (await scrape(world)).samples;
      return ['open_rooms', 'running_turns', 'outbox_depth'].every((name) => now[`${name}{platform=slack}`] === 0);
    });
    expect(await apiOf(world).call('/metrics', { web: true, headers: { authorization: '' } })).toMatchObject({
      status: 401,
    });
  });
});
