import { join } from 'node:path';
import { Machine } from '../support/program.ts';
import { variant } from '../support/world.ts';
import { startRedis } from './redis.ts';

// Each world's agents move to a worker process, which reads the same config and has a home of its own.
variant.setUp = async (onTestFinished, bot) => {
  const redis = await startRedis();
  const { PATH, HOME: _home, ROOMFUL_HOME: _data, ...rest } = bot.env;
  const env = Object.fromEntries(Object.entries(rest).filter(([name]) => !/^(?:SLACK|DISCORD)_/.test(name)));
  const machine = new Machine({ env: { ...env, PATH } });
  // With no CLI and no git, the bot could not pass by doing the work itself.
  bot.env.PATH = bot.bin;
  let worker;
  onTestFinished(async () => {
    await worker?.stop();
    await redis.stop();
  });
  return {
    keys: { cluster: { redis: redis.url } },
    async start() {
      worker = machine.start(['worker', '--name', 'one', '-c', join(bot.home, 'roomful.yaml')]);
      await worker.printed('is ready');
    },
  };
};
