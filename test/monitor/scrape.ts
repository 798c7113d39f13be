import { text } from 'node:stream/consumers';
import { apiOf } from '../support/control-api.ts';
import { until } from '../support/wait.ts';
import { MINUTE, startWorld } from '../support/world.ts';

export async function scrape(world, options?) {
  const body = await text(await apiOf(world).send('/metrics', options));
  const samples = [...body.matchAll(/^([^#\s]\S*) (\S+)$/gm)].map(([, name, value]) => [
    name.replace('roomful_', '').replaceAll('"', ''),
    Number(value),
  ]);
  return { body, samples: Object.fromEntries(samples) };
}

/** A room that gives every metric a value. Claude sits under a name that only chat knows. */
export async function eventfulWorld(context) {
  const world = await startWorld(context, {
    config: { agents: { claude: {}, codex: { rate_limit: { turns: 1, per: '1h' } } } },
  });
  const reached = (name) => until(async () => (await scrape(world)).samples[name]);
  world.clis.script('claude', { fail: '429' }, 'Schön. [NEXT: codex]');
  world.clis.script('codex', 'Two.', { crash: 'boom' });
  world.chat.fail('post', 'throttle');
  world.command('/room start agents=claude:zebra,codex zebra: go');
  await reached('retries_total{agent=claude,reason=throttled}');
  world.clock.advance(5000);
  await world.post('Two.');
  world.say('codex: more');
  await world.post('waiting for its rate limit');
  world.clock.advance(60 * MINUTE);
  await world.post('codex failed');
  return world;
}
