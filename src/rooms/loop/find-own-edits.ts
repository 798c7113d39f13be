import { WorkerAway } from '../../hosts/fleet.ts';
import type { WorkspaceOps } from '../../hosts/workspace-ops.ts';
import type { OwnEdits } from '../../router/model/workspace.ts';
import type { RoomState } from '../../router/state.ts';
import { ownEditsRequest } from '../../router/workspace/own-edits.ts';
import { roomFolderOf } from '../opening/room-setup.ts';

/**
 * Asks the host what has changed outside the room's turns, if that can be told now. With `scanned`, the host has just
 * read the files. Whatever makes this fail is reported by the turn or task that it is part of.
 */
export async function findOwnEdits(
  work: WorkspaceOps,
  state: RoomState,
  when: { scanned: boolean; forCheck?: boolean },
): Promise<{ edits?: OwnEdits }> {
  const request = ownEditsRequest(state, when);
  try {
    return request ? { edits: await work.ownEdits(roomFolderOf(state), request) } : {};
  } catch (error) {
    if (error instanceof WorkerAway) throw error;
    return {};
  }
}
