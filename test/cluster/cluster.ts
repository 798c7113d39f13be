import { installFakeClis } from '../support/fake-clis.ts';
import { tempFolder } from '../support/folders.ts';
import { Machine } from '../support/program.ts';
import { makeRepository, toolsFolder } from '../support/repository.ts';
import { until } from '../support/wait.ts';
import { startWorld } from '../support/world.ts';
import { startRedis } from './redis.ts';

/** A real worker process on a machine of its own, with its own fake CLIs and its own copy of the shop. */
export async function startWorker(t, url: string, name: string, { workspace = {}, config = {}, env = {} } = {}) {
  const clis = installFakeClis(tempFolder());
  const shop = makeRepository();
  const keys = {
    cluster: { redis: url },
    agents: { claude: { access: 'edit' }, codex: { access: 'edit' } },
    workspaces: { shop: { path: shop.path, ...workspace } },
    sandbox: false,
    ...config,
  };
  const machine = new Machine({ config: JSON.stringify(keys), env, path: [clis.path, toolsFolder()] });
  const worker = {
    clis,
    shop,
    machine,
    program: undefined,
    async start() {
      worker.program = machine.start(['worker', '--name', name]);
      await worker.program.printed('is ready');
    },
    /** Waits for an agent's nth prompt, counted from 1. */
    prompt: async (agent: string, n = 1) => (await until(() => clis.prompts(agent)[n - 1])).text,
  };
  t.onTestFinished(() => worker.program.stop('SIGKILL'));
  await worker.start();
  return worker;
}

/** Redis, a worker for each name, and the built bot, which has no agents or workspaces of its own. */
export async function startCluster(t, names = ['one'], { bot = {}, ...options } = {}) {
  const redis = await startRedis();
  t.onTestFinished(() => redis.stop());
  const workers = await Promise.all(names.map((name) => startWorker(t, redis.url, name, options)));
  const config = { cluster: { redis: redis.url }, agents: undefined, workspaces: undefined, ...bot };
  return { redis, workers, world: await startWorld(t, { program: true, config }) };
}
