import type { Logger } from 'pino';
import type { Clock } from '../base/clock.ts';
import { withPassword } from '../config/cluster.ts';
import type { Config } from '../config/config.ts';
import type { Environment } from '../config/load.ts';
import type { Fleet, Needs } from '../hosts/fleet.ts';
import type { Host } from '../hosts/host.ts';

/** Nothing without `cluster`, and then neither BullMQ nor a Redis client is loaded. */
export async function joinFleet(
  current: () => Config,
  own: Host,
  { env, clock, log }: { env: Environment; clock: Clock; log: Logger },
): Promise<Fleet | undefined> {
  const { cluster } = current();
  if (!cluster) return undefined;
  const { openFleet } = await import('../hosts/cluster/fleet.ts');
  return openFleet({ url: withPassword(cluster.redis, env), own, named: () => namedNeeds(current()), clock, log });
}

export function namedNeeds({ room, teams, channels }: Config): Needs[] {
  return [room, ...teams.values(), ...channels.values()].map(({ workspace, agents = [] }) => ({
    workspace,
    agents: agents.map((seat) => seat.split(':')[0] ?? ''),
  }));
}
