import type { Incoming, Synced } from '../../../router/branches/incoming.ts';
import type { ObjectStore } from '../object-store.ts';
import { checkedId, textOf } from '../run-git.ts';
import { type BranchState, lostCommit } from './branch-state.ts';
import { type MergedTree, mergeFrom, mergeInto } from './merge-trees.ts';

const SUBJECTS_LISTED = 5;

export interface MergePlan extends MergedTree {
  after: BranchState;
  came: Synced['came'];
}

/**
 * Works out the files and the branch after a sync. `tree` is the room's files, with all that is not committed. `base`
 * names the branch that the room started from.
 */
export async function planMerge(
  store: ObjectStore,
  before: BranchState,
  tree: string,
  incoming: Incoming[],
  base: string | undefined,
): Promise<MergePlan> {
  const { history } = store;
  const countOf = async (range: string[]): Promise<number> =>
    Number(await history.run(['rev-list', '--count', ...range]));
  const isOnRemote = before.pushed !== undefined || incoming.some(({ of }) => of === 'branch');
  const plan: MergePlan = { tree, conflicts: new Map(), after: before, came: [] };
  for (const each of incoming) {
    const commit = checkedId(each.commit);
    const { tip, merges, pushed, taken } = plan.after;
    // Only a force-push could take the base's old commits out of a branch that has been pushed.
    const known = each.of === 'branch' ? [pushed, taken.branch] : !isOnRemote && each.name === base ? [taken.base] : [];
    const lost = await lostCommit(store, known, commit);
    const range = [commit, '--not', tip, ...merges];
    const commits = await countOf(range);
    if (commits === 0 && !lost) continue;
    const log = ['log', `-${SUBJECTS_LISTED}`, '--no-show-signature', '--format=%h %<(80,trunc)%s', ...range, '--'];
    const subjects = (await history.lines(log)).map((line) => textOf(line).trimEnd());
    // A merge would bring back what the force-push took out, which may be a secret.
    const merged = await (lost
      ? mergeFrom(store, lost, plan.tree, commit)
      : mergeInto(store, plan.tree, [tip, ...merges], commit));
    plan.tree = merged.tree;
    for (const [path, stages] of merged.conflicts) plan.conflicts.set(path, stages);
    plan.after = await (lost ? afterForcePush : withCommit)(store, plan.after, each);
    const dropped = lost && { commits: await countOf([lost, '--not', commit]), tip };
    plan.came.push({ ...each, commits, subjects, ...(dropped && { dropped }) });
  }
  return plan;
}

/** Moves the branch forward if it can be, and otherwise adds a parent to the next commit. */
async function withCommit(store: ObjectStore, state: BranchState, { of, commit }: Incoming): Promise<BranchState> {
  const hasOwnCommits = of === 'branch' && state.tip !== state.start;
  const taken = { ...state.taken, [of]: commit };
  if (hasOwnCommits) {
    const from = await store.history.run(['merge-base', commit, state.tip, ...state.merges]);
    taken.others = [...(taken.others ?? []), { from, to: commit }];
  }
  const merges: string[] = [];
  for (const id of state.merges) if (!(await contains(store, commit, id))) merges.push(id);
  if (!(await contains(store, commit, state.tip))) return { ...state, taken, merges: [...merges, commit] };
  return { ...state, taken, tip: commit, merges, ...(hasOwnCommits ? { pushed: commit } : { start: commit }) };
}

/** Puts the branch at the remote's commit. What the room had not pushed is then uncommitted. */
async function afterForcePush(store: ObjectStore, state: BranchState, { of, commit }: Incoming): Promise<BranchState> {
  const { start, pushed } = state;
  const hasOwnCommits = pushed !== undefined && (await contains(store, commit, start));
  const rest = hasOwnCommits ? { start, pushed: commit } : { start: commit };
  return { tip: commit, merges: [], taken: { [of]: commit }, ...rest };
}

async function contains({ history }: ObjectStore, commit: string, ancestor: string): Promise<boolean> {
  return (await history.tryRun(['merge-base', '--is-ancestor', ancestor, commit])) !== undefined;
}
