import { join } from 'node:path';
import { runWorker } from '../../src/cli/commands/worker.ts';
import { Machine } from '../support/program.ts';
import { until } from '../support/wait.ts';
import { variant } from '../support/world.ts';
import { startRedis } from './redis.ts';

// Each world's agents move to a worker with the same config and a home of its own. It shares the test's clock, and so
// its process; the other tests of this folder start real ones.
variant.setUp = async ({ onTestFinished, machine: bot, clock }) => {
  const redis = await startRedis();
  const own = Object.entries(bot.env).filter(([name]) => !/^(?:SLACK_|DISCORD_|HOME$|ROOMFUL_HOME$)/.test(name));
  const host = new Machine({ env: Object.fromEntries(own) });
  // With no CLI and no git, the bot could not pass by doing the work itself.
  bot.env.PATH = bot.bin;
  const stop = new AbortController();
  let running;
  onTestFinished(async () => {
    stop.abort();
    // A turn that the test left hanging must time out before the worker stops.
    const hurry = setInterval(() => clock.advance(60_000), 20);
    await running?.finally(() => clearInterval(hurry));
    await redis.stop();
  });
  return {
    keys: { cluster: { redis: redis.url } },
    host,
    async start() {
      let logged = '';
      const output = { write: (line: string) => (logged += line) };
      const configFile = join(bot.home, 'roomful.yaml');
      running = runWorker({ env: host.env, configFile, name: 'one', clock, output, signal: stop.signal });
      await Promise.race([running, until(() => logged.includes('is ready'))]);
    },
  };
};
