import type { Incoming, Synced } from '../../../router/branches/incoming.ts';
import type { ObjectStore } from '../object-store.ts';
import { checkedId, textOf } from '../run-git.ts';
import type { BranchState } from './branch-state.ts';
import { type MergedTree, mergeInto } from './merge-trees.ts';

const SUBJECTS_LISTED = 5;

export interface MergePlan extends MergedTree {
  after: BranchState;
  came: Synced['came'];
}

/** Works out the files and the branch after a sync. `tree` is the room's files, with all that is not committed. */
export async function planMerge(
  store: ObjectStore,
  before: BranchState,
  tree: string,
  incoming: Incoming[],
): Promise<MergePlan> {
  const { history } = store;
  const plan: MergePlan = { tree, conflicts: new Map(), after: before, came: [] };
  for (const each of incoming) {
    const commit = checkedId(each.commit);
    const heads = [plan.after.tip, ...plan.after.merges];
    const range = [commit, '--not', ...heads];
    const commits = Number(await history.run(['rev-list', '--count', ...range]));
    if (commits === 0) continue;
    const log = ['log', `-${SUBJECTS_LISTED}`, '--no-show-signature', '--format=%h %<(80,trunc)%s', ...range, '--'];
    const subjects = (await history.lines(log)).map((line) => textOf(line).trimEnd());
    const merged = await mergeInto(store, plan.tree, heads, commit);
    plan.tree = merged.tree;
    for (const [path, stages] of merged.conflicts) plan.conflicts.set(path, stages);
    plan.after = await withCommit(store, plan.after, each);
    plan.came.push({ ...each, commits, subjects });
  }
  return plan;
}

/** Moves the branch forward if it can be, and otherwise adds a parent to the next commit. */
async function withCommit(
  { history }: ObjectStore,
  state: BranchState,
  { of, commit }: Incoming,
): Promise<BranchState> {
  const isCovered = async (id: string): Promise<boolean> =>
    (await history.tryRun(['merge-base', '--is-ancestor', id, commit])) !== undefined;
  const merges: string[] = [];
  for (const id of state.merges) if (!(await isCovered(id))) merges.push(id);
  if (!(await isCovered(state.tip))) return { ...state, merges: [...merges, commit] };
  const hasOwnCommits = of === 'branch' && state.tip !== state.start;
  return { ...state, tip: commit, merges, ...(hasOwnCommits ? { pushed: commit } : { start: commit }) };
}
