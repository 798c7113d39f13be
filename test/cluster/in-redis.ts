import { variant } from '../support/world.ts';
import { startRedis } from './redis.ts';

// Each world keeps its rooms in a Redis of its own.
variant.setUp = async ({ onTestFinished, machine }) => {
  const redis = await startRedis();
  onTestFinished(() => redis.stop());
  return { keys: { store: redis.url }, host: machine, async start() {} };
};
