import type { Fleet } from '../hosts/fleet.ts';
import type { Host } from '../hosts/host.ts';
import type { Choices, RoomState } from '../router/state.ts';

/** The agents and workspaces that a room can pick from. */
export type Directory = Pick<Host, 'agents' | 'workspaces'>;

/** Where the room's turns run and its files are. A room whose worker cannot be reached runs nothing until it moves. */
export function hostOf({ host, fleet }: { host: Host; fleet?: Fleet }, { work }: RoomState): Host {
  return work.worker !== undefined && fleet ? fleet.host(work.worker) : host;
}

/** For a room that is yet to open. One in a folder of this machine cannot go to a worker. */
export function directoryOf({ host, fleet }: { host: Directory; fleet?: Fleet }, { folder }: Choices): Directory {
  return (folder === undefined && fleet) || host;
}

export function directoryIn(services: { host: Host; fleet?: Fleet }, state: RoomState | undefined): Directory {
  const unplaced = !state || (state.settings.clustered && state.work.worker === undefined);
  return unplaced ? directoryOf(services, {}) : hostOf(services, state);
}

/** With the cluster gone from the config, every worker is away. */
export function isAway({ fleet }: { fleet?: Fleet }, { work }: RoomState): boolean {
  return work.worker !== undefined && (fleet?.isAway(work.worker) ?? true);
}
