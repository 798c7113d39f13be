import { Redis } from 'ioredis';
import { messageOf } from '../../../base/errors.ts';
import { configuredNeeds, workerRedisUrl } from '../../../bot/connect-fleet.ts';
import { withPassword } from '../../../config/cluster.ts';
import type { BotSetup } from '../../../config/load.ts';
import { readWorkers, type WorkerStatus } from '../../../hosts/cluster/heartbeats.ts';
import { explainNoWorker, missingCapabilities } from '../../../hosts/cluster/missing-capabilities.ts';
import { type Finding, failed, orFailed, passed, warning } from '../../../platforms/doctor-findings.ts';
import { count, names } from '../../../router/text/format.ts';

const TIMEOUT_MS = 5000;

/** Checks the cluster's Redis with its workers, and the store's Redis. */
export async function checkRedis(setup: BotSetup, worker: boolean): Promise<Finding[]> {
  if (worker) return orFailed('cluster', checkAsWorker(setup));
  const { cluster, store } = setup.config;
  return [
    ...(cluster ? await withRedis('cluster', cluster.redis, setup, (redis, at) => checkCluster(redis, at, setup)) : []),
    ...(store ? await withRedis('store', store, setup, checkStore) : []),
  ];
}

async function checkAsWorker(setup: BotSetup): Promise<Finding[]> {
  return withRedis('cluster', workerRedisUrl(setup), setup, async (_, at) => [passed('cluster', at)]);
}

async function withRedis(
  name: string,
  url: string,
  { variables }: BotSetup,
  check: (redis: Redis, at: string) => Promise<Finding[]>,
): Promise<Finding[]> {
  const at = `Redis at ${new URL(url).host}`;
  const options = { retryStrategy: null, connectTimeout: TIMEOUT_MS, commandTimeout: TIMEOUT_MS };
  const redis = new Redis(withPassword(url, variables), options);
  // A failed command only says that the connection closed, so the first error event is kept.
  let cause: Error | undefined;
  redis.on('error', (error: Error) => {
    cause ??= error;
  });
  try {
    await redis.ping();
    // After a database is refused, commands still work, in database 0.
    if (cause) throw cause;
    return await check(redis, at);
  } catch (error) {
    const why = messageOf(cause ?? error) || 'no connection';
    return [failed(name, `${at}: ${why}`, 'Start it, or correct the address, the user or the password.')];
  } finally {
    redis.disconnect();
  }
}

async function checkCluster(redis: Redis, at: string, { config }: BotSetup): Promise<Finding[]> {
  const workers = await readWorkers(redis);
  const running = workers.filter(({ heartbeat, capabilities }) => heartbeat && capabilities);
  const unmet = configuredNeeds(config).filter(
    (needs) => !running.some((worker) => missingCapabilities(worker, needs).length === 0),
  );
  const findings = [
    evictionWarning('cluster', at, await redis.info('memory')) ?? passed('cluster', at),
    ...workers.map(describeWorker),
  ];
  if (running.length === 0)
    return [...findings, failed('workers', 'No worker is running.', 'Start one with `roomful worker --name NAME`.')];
  const gaps = new Set(unmet.map((needs) => explainNoWorker(workers, needs)));
  return [...findings, ...[...gaps].map((gap) => warning('workers', `A room of the config would wait. ${gap}`))];
}

function describeWorker({ name, capabilities, heartbeat }: WorkerStatus): Finding {
  const label = `worker ${name}`;
  if (!heartbeat)
    return warning(label, 'It is not running.', 'Rooms that were placed on it wait for it, or can be moved.');
  if (!capabilities)
    return warning(label, 'It runs another version of Roomful.', 'Run the same version on every host.');
  const agents = capabilities.agents.map(({ agent }) => agent).join(', ') || 'none';
  const workspaces = names(capabilities.workspaces) || 'none';
  const load = `${heartbeat.turns} of ${count(capabilities.limit, 'turn')}${heartbeat.draining ? ', shutting down' : ''}`;
  return passed(label, `agents: ${agents}; workspaces: ${workspaces}; ${load}`);
}

async function checkStore(redis: Redis, at: string): Promise<Finding[]> {
  const info = await redis.info();
  const findings: Finding[] = [];
  if (!/^aof_enabled:1/m.test(info)) {
    const detail = `${at} does not persist each write. When it restarts, rooms lose their latest messages, or all of them.`;
    findings.push(warning('store', detail, 'Set `appendonly yes` and `appendfsync always` in its config.'));
  }
  const eviction = evictionWarning('store', at, info);
  if (eviction) findings.push(eviction);
  return findings.length > 0 ? findings : [passed('store', `${at}, with appendonly on`)];
}

function evictionWarning(name: string, at: string, info: string): Finding | undefined {
  const policy = /^maxmemory_policy:(?!noeviction)(\S+)/m.exec(info)?.[1];
  const fix = 'Set `maxmemory-policy noeviction` in its config.';
  return policy === undefined ? undefined : warning(name, `${at} drops keys when it is full (${policy}).`, fix);
}
