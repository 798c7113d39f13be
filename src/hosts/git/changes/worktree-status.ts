import { type Branch, type GitStatus, LEFT_OUT, type LeftOut, type Patch } from '../../../router/model/workspace.ts';
import type { ObjectStore } from '../object-store.ts';
import { lineEnded, textOf } from '../run-git.ts';
import type { Worktree } from '../worktree.ts';
import { branchOf } from '../worktree-registration.ts';
import type { DraftCommit } from './draft-commit.ts';
import type { Comparison } from './patches.ts';

/** A room's changes, and what to compare in order to show them. */
export interface ChangeReport {
  status: GitStatus;
  /** All that the room has changed, for an agent to review. */
  all: Comparison[];
  /** The changes for people, split into what Commit and Push would each add. */
  parts: { of: Patch['of']; comparisons: Comparison[] }[];
}

export async function worktreeReport(
  store: ObjectStore,
  worktree: Worktree,
  remote: string | undefined,
): Promise<ChangeReport> {
  const { scan, tip, draft } = await worktree.draft();
  const [parent] = draft.parents;
  const start = await upstreamBase(store, worktree, draft.id ?? tip);
  const all = [{ from: start, to: draft.tree }];
  const counts = await store.lineCounts(start, draft.tree);
  const branch = await branchStatus(store, worktree, { draft, tip, remote, base: start });
  const status: GitStatus = {
    version: scan.id,
    seal: scan.id,
    ...(counts.length > 0 && { changes: store.summarizeCounts(counts) }),
    leftOut: groupLeftOut(store, draft.leftOut),
    branch,
  };

  const unseen: Comparison[] = [];
  for (const { id, parents } of draft.unseen) {
    const heading = textOf(await store.history.run(['log', '-1', '--no-show-signature', '--format=commit %h %s', id]));
    unseen.push({ from: parents[0] ?? (await store.emptyTree()), to: id, heading });
  }
  const parts: ChangeReport['parts'] = unseen.length > 0 ? [{ of: 'commits', comparisons: unseen }] : [];
  if (draft.id)
    parts.push({ of: parent === start ? 'all' : 'uncommitted', comparisons: [{ from: parent, to: draft.tree }] });
  else if (counts.length > 0 && draft.unseen[0]?.parents[0] !== start) parts.push({ of: 'all', comparisons: all });
  return { status, all, parts };
}

/** Finds the latest commit under the room's work that is not the room's, as after a rebase or a merge. */
async function upstreamBase({ history, paths }: ObjectStore, { record }: Worktree, head: string): Promise<string> {
  const { start, approved = [] } = record;
  if (head === start) return start;
  const upstream = [start, `--exclude=*/${branchOf(paths.room)}`, '--remotes'];
  const lines = await history.lines(['rev-list', '--boundary', '--topo-order', head, '--not', ...upstream]);
  // With no commits, upstream has it all: either the room only pulled, or its work has been merged.
  if (lines.length === 0) return approved.length > 0 || record.pushed ? start : head;
  const boundary = lines.flatMap((line) => (line.startsWith('-') ? [line.slice(1)] : []));
  if (boundary.length < 2) return boundary[0] ?? start;
  return (await history.lines(['merge-base', '--independent', ...boundary]))[0] ?? start;
}

async function branchStatus(
  store: ObjectStore,
  { record: { start, pushed } }: Worktree,
  { draft, tip, remote, base }: { draft: DraftCommit; tip: string; remote: string | undefined; base: string },
): Promise<Branch> {
  const { id, refusal, tree, parents, replaces, unseen } = draft;
  if (refusal !== undefined) return { stage: 'blocked', reason: refusal };
  const [parent, ...merges] = parents;
  if (id) {
    const changes = store.summarizeCounts(await store.lineCounts(parent, tree));
    return { stage: 'changed', draft: id, changes, merges, replaces, commits: unseen.length };
  }
  if (tip === start) return { stage: 'clean' };
  const tracking = remote && (await store.shared.resolve(`refs/remotes/${remote}/${branchOf(store.paths.room)}`));
  if (tip === pushed || tip === tracking) return { stage: 'pushed', commit: tip };
  const sent = [tracking || [], pushed ?? []].flat();
  const unsent = ['--ignore-missing', tip, '--not', ...sent, ...(remote ? [`--remotes=${remote}`] : [])];
  const commits = await store.history.lines(['rev-list', ...unsent, start]);
  // The branch has only caught up with upstream.
  if (commits.length === 0 && base === tip) return { stage: 'clean' };
  const earlier = remote ? Number(await store.history.run(['rev-list', '--count', ...unsent])) - commits.length : 0;
  const counts = await store.lineCounts(sent[0] ?? base, tip);
  const inAll = new Set(counts.flatMap(({ path, was }) => [path, was]));
  const names = ['diff-tree', '--stdin', '-r', '-z', '--no-commit-id', '--no-renames', '--name-only'];
  const takenBack = store.summarizePaths(
    (await store.history.list(names, lineEnded(commits))).filter((path) => !inAll.has(path)),
  );
  return {
    stage: 'committed',
    commit: tip,
    commits: commits.length,
    changes: store.summarizeCounts(counts),
    takenBack,
    earlier,
  };
}

export function groupLeftOut(store: ObjectStore, leftOut: Map<string, LeftOut['why']>): LeftOut[] {
  return LEFT_OUT.flatMap((why) => {
    const paths = [...leftOut].flatMap(([path, reason]) => (reason === why ? [path] : []));
    return paths.length > 0 ? [{ why, ...store.summarizePaths(paths) }] : [];
  });
}
