import { isRestricted } from '../../config/workspace-access.ts';
import { isOutsider, LOCAL, type Person } from '../../router/model/chat.ts';
import type { Entry, RoomState, Turn } from '../../router/state.ts';
import { askersOf } from '../../router/turns/queue.ts';
import { inventoryForNewRoom } from '../host-lookup.ts';
import { mayUse } from '../inbound/access.ts';
import type { PlatformDeps } from '../platform-deps.ts';

/** The other workspaces that everyone who asked for a turn may use in its place. `entries` are those of its prompt. */
export async function otherWorkspaces(
  deps: PlatformDeps,
  { place, settings, members }: RoomState,
  { call }: Turn,
  entries: Entry[],
): Promise<string[]> {
  if (call.describes) return [];
  const { config, log } = deps.services;
  // Whoever writes to a turn that has yet to get its prompt is not among its askers.
  const writers = entries.filter(({ n }) => call.because?.includes(n)).map(({ name }) => name);
  const people = [...askersOf(call), ...members.filter(({ name }) => writers.includes(name))];
  const mayName = async (workspace: string, author: Person): Promise<boolean> => {
    const access = config.workspaceAccess.get(workspace);
    // Such a caller may use every workspace, but the reply is posted in a channel.
    if (isOutsider(author) && place.platform !== LOCAL && access && isRestricted(access)) return false;
    return mayUse(deps, { author, place }, { workspace });
  };
  const usable = async (workspace: string): Promise<string[]> => {
    for (const person of people) if (!(await mayName(workspace, person))) return [];
    return [workspace];
  };
  const others = inventoryForNewRoom(deps.services, {})
    .workspaces()
    .filter(({ name }) => name !== settings.workspace);
  const names: string[] = [];
  try {
    for (const { name } of others) names.push(...(await usable(name)));
  } catch (err) {
    log.warn({ err }, 'It is not known which other workspaces the person may use');
  }
  return names;
}
