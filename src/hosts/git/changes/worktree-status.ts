import { type Branch, type GitStatus, LEFT_OUT, type LeftOut, type Patch } from '../../../router/model/workspace.ts';
import type { ObjectStore } from '../object-store.ts';
import { lineEnded, textOf } from '../run-git.ts';
import { mergedTree, mergeFrom } from '../sync/merge-trees.ts';
import type { Worktree } from '../worktree.ts';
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

/** `base` is what all the room's work is compared with, and `uncommittedFrom` what the draft is. */
interface Found {
  draft: DraftCommit;
  tip: string;
  remote: string | undefined;
  base: string;
  uncommittedFrom: string;
}

export async function worktreeReport(
  store: ObjectStore,
  worktree: Worktree,
  remote: string | undefined,
): Promise<ChangeReport> {
  const { scan, tip, draft } = await worktree.draft();
  const start = await baseline(store, await upstreamCommits(store, worktree, draft.id ?? tip));
  const uncommittedFrom = await baseline(store, await withPublishedMerges(store, worktree, draft.parents));
  const withOthers = await withOthersWork(store, worktree, start);
  const all = [{ from: withOthers, to: draft.tree }];
  const counts = await store.lineCounts(withOthers, draft.tree);
  const branch = await branchStatus(store, worktree, { draft, tip, remote, base: start, uncommittedFrom });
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
    parts.push({
      of: uncommittedFrom === start ? 'all' : 'uncommitted',
      comparisons: [{ from: uncommittedFrom, to: draft.tree }],
    });
  else if (counts.length > 0 && draft.unseen[0]?.parents[0] !== start) parts.push({ of: 'all', comparisons: all });
  return { status, all, parts };
}

/** Finds the latest commits under the room's work that are not the room's, as after a rebase or a merge. */
export async function upstreamCommits(store: ObjectStore, worktree: Worktree, head: string): Promise<Commits> {
  const { start, approved = [], pushed } = worktree.record;
  if (head === start) return [start];
  const upstream = [start, `--exclude=*/${worktree.remoteBranch}`, '--remotes'];
  const lines = await store.history.lines(['rev-list', '--boundary', '--topo-order', head, '--not', ...upstream]);
  // With no commits, upstream has it all: either the room only pulled, or its work has been merged.
  if (lines.length === 0) return [approved.length > 0 || pushed ? start : head];
  return (await latestOf(store, lines)) ?? [start];
}

type Commits = [string, ...string[]];

/** Of the boundary commits that `git rev-list` has listed, those that no other contains. */
async function latestOf({ history }: ObjectStore, lines: string[]): Promise<Commits | undefined> {
  const boundary = lines.flatMap((line) => (line.startsWith('-') ? [line.slice(1)] : []));
  const [first, ...others] =
    boundary.length < 2 ? boundary : await history.lines(['merge-base', '--independent', ...boundary]);
  return first === undefined ? undefined : [first, ...others];
}

/** Leaves out merged commits that no remote has, since an agent could have made them. Their changes count as the room's. */
async function withPublishedMerges(
  { history }: ObjectStore,
  { record }: Worktree,
  [first, ...merges]: Commits,
): Promise<Commits> {
  const published: string[] = [];
  for (const id of merges)
    if (!(await history.run(['rev-list', '-1', id, '--not', record.start, '--remotes']))) published.push(id);
  return [first, ...published];
}

/** What to compare work on these commits with, so that what a merge brings in is not counted as the room's. */
function baseline(store: ObjectStore, [first, ...others]: Commits): Promise<string> {
  // A git that cannot merge them counts too much, never too little.
  return mergedTree(store, first, others).catch(() => first);
}

/** Adds what others have pushed to the room's branch. Where they changed the room's own lines, the file stays as it is. */
async function withOthersWork(store: ObjectStore, { record }: Worktree, start: string): Promise<string> {
  let tree = start;
  for (const { from, to } of record.taken?.others ?? []) {
    const merged = await mergeFrom(store, from, tree, to).catch(() => undefined);
    if (!merged) continue;
    const shared = (await store.differences(tree, merged.tree)).filter(({ path }) => merged.conflicts.has(path));
    tree = await store.treeWith(
      merged.tree,
      shared.map((change) => [change.path, change.from]),
    );
  }
  return tree;
}

async function branchStatus(store: ObjectStore, worktree: Worktree, found: Found): Promise<Branch> {
  const { draft, tip, remote, base, uncommittedFrom } = found;
  const { id, refusal, tree, parents, replaces, unseen } = draft;
  const { start, pushed, taken } = worktree.record;
  if (refusal !== undefined) return { stage: 'blocked', reason: refusal };
  if (!id && tip === start) return { stage: 'clean' };
  const tracking = remote && (await store.shared.resolve(`refs/remotes/${remote}/${worktree.remoteBranch}`));
  const sent = [tracking || [], pushed ?? []].flat();
  if (id) {
    const changes = store.summarizeCounts(await store.lineCounts(uncommittedFrom, tree));
    const unmarked = taken?.unmarked?.tip === tip ? taken.unmarked.paths : [];
    const changed = {
      stage: 'changed' as const,
      draft: id,
      changes,
      merges: parents.slice(1),
      replaces,
      commits: unseen.length,
      ...(unmarked.length > 0 && { unmarked: store.summarizePaths(unmarked) }),
    };
    if (!remote) return changed;
    const { commits, takenBack, earlier } = await unsentWork(store, id, { start, sent, remote, base });
    return { ...changed, sends: { commits, takenBack, earlier } };
  }
  if (sent.includes(tip)) return { stage: 'pushed', commit: tip };
  const unsent = await unsentWork(store, tip, { start, sent, remote, base });
  // The branch has only caught up with upstream.
  return unsent.commits === 0 && base === tip ? { stage: 'clean' } : { stage: 'committed', commit: tip, ...unsent };
}

/** What a push of `head` would add to the remote, whose branch is known to have the commits `sent`. */
async function unsentWork(
  store: ObjectStore,
  head: string,
  { start, sent, remote, base }: { start: string; sent: string[]; remote: string | undefined; base: string },
): Promise<Omit<Branch & { stage: 'committed' }, 'stage' | 'commit'>> {
  const unsent = ['--ignore-missing', head, '--not', ...sent, ...(remote ? [`--remotes=${remote}`] : [])];
  const lines = await store.history.lines(['rev-list', '--boundary', ...unsent, start]);
  const commits = lines.filter((line) => !line.startsWith('-'));
  const earlier = remote ? Number(await store.history.run(['rev-list', '--count', ...unsent])) - commits.length : 0;
  const under = sent.length > 0 && ((await latestOf(store, lines)) ?? ([head] satisfies Commits));
  const counts = await store.lineCounts(under ? await baseline(store, under) : base, head);
  const inAll = new Set(counts.flatMap(({ path, was }) => [path, was]));
  const names = ['diff-tree', '--stdin', '-r', '-z', '--no-commit-id', '--no-renames', '--name-only'];
  const takenBack = store.summarizePaths(
    (await store.history.list(names, lineEnded(commits))).filter((path) => !inAll.has(path)),
  );
  return { commits: commits.length, changes: store.summarizeCounts(counts), takenBack, earlier };
}

export function groupLeftOut(store: ObjectStore, leftOut: Map<string, LeftOut['why']>): LeftOut[] {
  return LEFT_OUT.flatMap((why) => {
    const paths = [...leftOut].flatMap(([path, reason]) => (reason === why ? [path] : []));
    return paths.length > 0 ? [{ why, ...store.summarizePaths(paths) }] : [];
  });
}
