import type { RoomRepository } from '../room-repository.ts';
import { recoverReplacement } from '../versions/replace-files.ts';
import { recoverOriginals } from './originals.ts';
import { finishRename } from './rename-branch.ts';

/** Finishes or reverses what a crash has left half done in a folder. */
export async function recoverFolder({ store, worktree }: RoomRepository): Promise<void> {
  await recoverReplacement(store);
  if (!worktree) return;
  await finishRename(store);
  await recoverOriginals(store, worktree);
}
