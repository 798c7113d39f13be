import { type Branch, LEFT_OUT, type LeftOut, type Patch, type Status } from '../../../router/workspace.ts';
import { hashOf, rootOf } from '../disk.ts';
import { textOf } from '../git.ts';
import { ABSENT, type Difference, type Entry, isSame, NO_FILE, type Store } from '../store.ts';
import { checkpointsOf } from '../versions/checkpoints.ts';
import { frozenFiles } from '../versions/ignored.ts';
import { take } from '../versions/versions.ts';
import type { Worktree } from '../worktree.ts';
import { branchOf, type Draft, draftOf } from './draft.ts';
import type { Comparison } from './patches.ts';

/** A room's changes, and what to compare in order to show them. */
export interface Report {
  status: Status;
  /** All that the room has changed, for an agent to review. */
  all: Comparison[];
  /** For people, who are to see what Commit and Push would add. */
  parts: { of: Patch['of']; comparisons: Comparison[] }[];
}

export async function worktreeReport(
  store: Store,
  worktree: Worktree,
  remote: string | undefined,
): Promise<Report & { draft: Draft; tip: string }> {
  const now = await take(store);
  const tip = await worktree.tip();
  const draft = await draftOf(store, worktree.record, tip, now);
  const [parent] = draft.parents;
  const start = await baseOf(store, worktree, draft.id ?? tip);
  const all = [{ from: start, to: draft.tree }];
  const counts = await store.counts(start, draft.tree);
  const branch = await branchStatus(store, worktree, { draft, tip, remote, base: start });
  const status: Status = {
    version: now.id,
    seal: now.id,
    ...(counts.length > 0 && { changes: store.sum(counts) }),
    leftOut: grouped(store, draft.leftOut),
    branch,
  };

  const unseen: Comparison[] = [];
  for (const { id, parents } of draft.unseen) {
    const heading = textOf(await store.history.run(['log', '-1', '--no-show-signature', '--format=commit %h %s', id]));
    unseen.push({ from: parents[0] ?? (await store.emptyTree()), to: id, heading });
  }
  const parts: Report['parts'] = unseen.length > 0 ? [{ of: 'commits', comparisons: unseen }] : [];
  if (draft.id)
    parts.push({ of: parent === start ? 'all' : 'uncommitted', comparisons: [{ from: parent, to: draft.tree }] });
  else if (counts.length > 0 && draft.unseen[0]?.parents[0] !== start) parts.push({ of: 'all', comparisons: all });
  return { status, all, parts, draft, tip };
}

/** The latest commit under the room's work that is not the room's, as after a rebase or a merge. */
async function baseOf({ history, place }: Store, { record }: Worktree, head: string): Promise<string> {
  const { start, approved = [] } = record;
  if (head === start) return start;
  const upstream = [start, `--exclude=*/${branchOf(place.room)}`, '--remotes'];
  const lines = await history.lines(['rev-list', '--boundary', '--topo-order', head, '--not', ...upstream]);
  // With none, upstream has it all: either the room only pulled, or its work has been merged.
  if (lines.length === 0) return approved.length > 0 || record.pushed ? start : head;
  const boundary = lines.flatMap((line) => (line.startsWith('-') ? [line.slice(1)] : []));
  if (boundary.length < 2) return boundary[0] ?? start;
  return (await history.lines(['merge-base', '--independent', ...boundary]))[0] ?? start;
}

async function branchStatus(
  store: Store,
  { record: { start, pushed } }: Worktree,
  { draft, tip, remote, base }: { draft: Draft; tip: string; remote: string | undefined; base: string },
): Promise<Branch> {
  const { id, refusal, tree, parents, replaces, unseen } = draft;
  if (refusal !== undefined) return { stage: 'blocked', reason: refusal };
  const [parent, ...merges] = parents;
  if (id) {
    const changes = store.sum(await store.counts(parent, tree));
    return { stage: 'changed', draft: id, changes, merges, replaces, commits: unseen.length };
  }
  if (tip === start) return { stage: 'clean' };
  const tracking = remote && (await store.shared.resolve(`refs/remotes/${remote}/${branchOf(store.place.room)}`));
  if (tip === pushed || tip === tracking) return { stage: 'pushed', commit: tip };
  const sent = [tracking || [], pushed ?? []].flat();
  const count = async (...known: string[]): Promise<number> => {
    const others = [...sent, ...known, ...(remote ? [`--remotes=${remote}`] : [])];
    return Number(await store.history.run(['rev-list', '--count', '--ignore-missing', tip, '--not', ...others]));
  };
  const [commits, changes] = [await count(start), store.sum(await store.counts(sent[0] ?? base, tip))];
  // The branch has only caught up with upstream.
  if (commits === 0 && base === tip) return { stage: 'clean' };
  return { stage: 'committed', commit: tip, commits, changes, earlier: remote ? (await count()) - commits : 0 };
}

/**
 * In place, the room's changes are what its own turns did. A file that someone else changed between two of them has
 * a patch for each, so that nobody else's lines show as the room's.
 */
export async function inPlaceReport(store: Store): Promise<Report> {
  const now = await take(store);
  const leftOut = new Map<string, LeftOut['why']>();
  const runs = new Map<string, Difference[]>();
  for (const { files, unheld, moves, unsure, undone } of checkpointsOf(store)) {
    if (undone) continue;
    for (const root of [...unheld, ...moves.map(([, to]) => to)]) {
      const why = now.unheld.get(root)?.why;
      if (why) leftOut.set(root, why);
    }
    for (const file of files) {
      const earlier = runs.get(file.path) ?? [];
      const last = earlier.at(-1);
      if (unsure) leftOut.set(file.path, 'unsure');
      else if (last && isSame(last.to, file.from)) last.to = file.to;
      else runs.set(file.path, [...earlier, { ...file }]);
    }
  }
  if (runs.size > 0) {
    const tracked = new Set(await store.checkout.list(['ls-files', '-z']));
    const files = [...runs].flatMap(([path, [first]]): [string, Entry][] =>
      first ? [[path, first.from.mode === ABSENT ? first.to : first.from]] : [],
    );
    for (const path of await frozenFiles(store, tracked, files)) {
      runs.delete(path);
      leftOut.set(path, 'hidden');
    }
  }

  const all: Comparison[] = [];
  for (let layer = 0, left = [...runs.values()]; left.length > 0; left = left.filter((each) => each[layer])) {
    const files = left.flatMap((each) => each[layer] ?? []);
    const treeOf = (side: 'from' | 'to'): Promise<string> =>
      store.treeWith(
        undefined,
        files.map((file): [string, Entry] => [file.path, file[side]]),
      );
    all.push({ from: await treeOf('from'), to: await treeOf('to') });
    layer++;
  }
  const since = runs.size > 0 ? await editedSince(store, runs, now.tree) : [];
  for (const { path } of since) leftOut.set(path, leftOut.get(path) ?? 'edited');
  const counts = (await Promise.all(all.map(({ from, to }) => store.counts(from, to)))).flat();
  const unsure = [...leftOut].flatMap(([path, why]) => (why === 'unsure' ? [path] : []));
  const unheld = [...now.unheld].filter(([root]) => leftOut.has(root) || rootOf(runs, root));
  const status: Status = {
    version: now.id,
    // Not the version, so that what people do elsewhere in the folder breaks no gate.
    seal: hashOf([all, since, unheld, unsure.length > 0 && now.id]),
    ...(counts.length > 0 && { changes: store.sum(counts) }),
    leftOut: grouped(store, leftOut),
  };
  return { status, all, parts: counts.length > 0 ? [{ of: 'all', comparisons: all }] : [] };
}

async function editedSince(store: Store, runs: Map<string, Difference[]>, tree: string): Promise<Difference[]> {
  const left = [...runs].map(([path, each]): [string, Entry] => [path, each.at(-1)?.to ?? NO_FILE]);
  return store.differences(await store.treeWith(tree, left), tree);
}

function grouped(store: Store, leftOut: Map<string, LeftOut['why']>): LeftOut[] {
  return LEFT_OUT.flatMap((why) => {
    const paths = [...leftOut].flatMap(([path, reason]) => (reason === why ? [path] : []));
    return paths.length > 0 ? [{ why, ...store.paths(paths) }] : [];
  });
}
