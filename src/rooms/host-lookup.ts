import type { Fleet } from '../hosts/fleet.ts';
import type { Host } from '../hosts/host.ts';
import { folderId } from '../router/race/folders.ts';
import { foldersOf } from '../router/race/state.ts';
import { type RoomChoices, type RoomState, turnOf } from '../router/state.ts';
import type { Store } from '../store/store.ts';

/** The agents and workspaces that a room can pick from. */
export type HostInventory = Pick<Host, 'agents' | 'workspaces'>;

/** The host that runs the room's turns and has its files. A room whose worker is away runs nothing until it moves. */
export function hostOf({ host, fleet }: { host: Host; fleet?: Fleet }, { work }: RoomState): Host {
  return work.worker !== undefined && fleet ? fleet.host(work.worker) : host;
}

/** Ends the processes of a room, or of one seat, in each folder that the room has had. */
export async function releaseAll(host: Host, state: RoomState, seat?: string): Promise<void> {
  await Promise.all(foldersOf(state).map((n) => host.release(folderId(state.id, n), seat)));
}

/** What a new room can pick from. A room in a folder of this machine cannot go to a worker. */
export function inventoryForNewRoom(
  { host, fleet }: { host: HostInventory; fleet?: Fleet },
  { folder }: RoomChoices,
): HostInventory {
  return (folder === undefined && fleet) || host;
}

export function inventoryOf(services: { host: Host; fleet?: Fleet }, state: RoomState | undefined): HostInventory {
  const needsWorker = !state || (state.settings.clustered && state.work.worker === undefined);
  return needsWorker ? inventoryForNewRoom(services, {}) : hostOf(services, state);
}

/** Whether the room's worker is down. With the cluster gone from the config, every worker is. */
export function isWorkerAway({ fleet }: { fleet?: Fleet }, { work }: RoomState): boolean {
  return work.worker !== undefined && (fleet?.isAway(work.worker) ?? true);
}

/** A turn's id on its host. */
export function turnId(state: RoomState, turn: number): string {
  return `${state.id}-t${turn}`;
}

/** Whether a turn, by its id on a host, has ended in its room. A turn of an unknown room may be another bot's. */
export async function hasTurnEnded(store: Store, turn: string): Promise<boolean> {
  const [, id, n] = /^(.+)-t(\d+)$/.exec(turn) ?? [];
  const room = id === undefined ? undefined : await store.room(id);
  return room !== undefined && 'state' in room && !turnOf(room.state, Number(n));
}
