import type { StartPoint } from '../../../router/branches/start-point.ts';
import type { ObjectStore } from '../object-store.ts';
import { resetScans } from '../versions/scan-files.ts';
import type { Worktree } from '../worktree.ts';
import { refOf } from '../worktree-registration.ts';
import { fetchStart } from './fetch-start.ts';
import type { FindRemote } from './find-remote.ts';

/**
 * Gives up a worktree from an earlier round of the room, as before its pull request was merged, so that the next is
 * made from `start`. One with work that the remote lacks is kept. Returns notices for the room.
 */
export async function startAfresh(
  store: ObjectStore,
  worktree: Worktree,
  start: StartPoint | undefined,
  findRemote: FindRemote,
): Promise<string[]> {
  const { record } = worktree;
  if (!start || (start.round ?? 1) <= (record.from?.round ?? 1)) return [];
  const { commit, from } = await fetchStart(start, store.shared, findRemote);
  const tip = await store.shared.resolve(refOf(store));
  const last = tip ?? record.tip ?? record.start;
  const sent = [record.start, record.pushed ?? [], commit].flat();
  const unpushed = await store.history.run(['rev-list', '-1', '--ignore-missing', last, '--not', ...sent, '--remotes']);
  if (unpushed || record.saved || (await worktree.hasUncommittedWork().catch(() => true))) {
    worktree.updateRecord({ from, taken: {}, ...(from.branch !== worktree.remoteBranch && { pushed: undefined }) });
    return [
      "This room's earlier worktree here has work that was never pushed, so the room goes on with that. `/room sync` brings in what is new.",
    ];
  }
  await worktree.remove();
  if (tip) await store.shared.run(['update-ref', '-d', refOf(store)]);
  resetScans(store);
  worktree.replaceRecord({ start: commit, from, phase: 'checkout' });
  return [];
}
