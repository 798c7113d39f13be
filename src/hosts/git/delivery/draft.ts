import type { LeftOut } from '../../../router/workspace.ts';
import { statOf } from '../disk.ts';
import { textOf } from '../git.ts';
import { mergeHeads, operationIn, wayOut } from '../operations.ts';
import type { WorktreeRecord } from '../record.ts';
import { type Difference, type Entry, isSame, NO_FILE, type Store } from '../store.ts';
import { type Version, versionOf } from '../versions/versions.ts';
import { addAll } from './add-all.ts';
import { renamedSince, SetupChanges } from './setup-changes.ts';
import { Staging } from './staging.ts';

/** The commit that `git add -A && git commit` would make, without what `setup` changed. It is in the store alone. */
export interface Draft {
  /** Depends only on the tree and the parents. Absent if there is nothing to commit. */
  id?: string;
  tree: string;
  parents: [string, ...string[]];
  /** Commits that were made in the worktree, and stay. Nobody has approved them, and Push sends them. */
  unseen: Commit[];
  /** How many others it takes the place of, as they hold what `setup` wrote. */
  replaces: number;
  leftOut: Map<string, LeftOut['why']>;
  /** Why it cannot be committed. */
  refusal?: string;
}

export interface Commit {
  id: string;
  parents: string[];
}

export function branchOf(room: string): string {
  return `roomful/${room}`;
}

export async function draftOf(store: Store, record: WorktreeRecord, tip: string, now: Version): Promise<Draft> {
  const setup = record.setup ?? { commit: record.start, version: record.start };
  const staging = await Staging.open(store);
  const heads = [tip, ...mergeHeads(store)];
  // By itself, as it writes in the store, and must not outlast this call if another part fails.
  const added = await addAll(store, staging, versionOf(store, setup.version), now);
  const [commits, renamed, obstacle] = await Promise.all([
    unseenCommits(store, record, heads),
    renamedSince(store, setup, now),
    obstacleIn(store),
  ]);
  const touched = await store.differences(setup.commit, added.tree);
  const changesIn = new Map<string, Difference[]>();
  for (const { id } of commits) changesIn.set(id, await store.differences(setup.commit, id));
  const oldNames = [...renamed.values()].map((path) => ({ path, from: { mode: '', id: '' }, to: NO_FILE }));
  const changes = await SetupChanges.read(store, staging, setup, [touched, oldNames, ...changesIn.values()].flat());

  const sourceOf = (path: string): string => {
    const old = renamed.get(path);
    return old !== undefined && changes.touches(old) ? old : path;
  };

  const replaced = new Map<string, string[]>();
  for (const { id, parents } of commits) {
    let holdsSetup = parents.some((parent) => replaced.has(parent));
    for (const { path, to } of changesIn.get(id) ?? []) holdsSetup ||= await changes.isIn(sourceOf(path), to);
    if (holdsSetup)
      replaced.set(
        id,
        parents.flatMap((parent) => replaced.get(parent) ?? parent),
      );
  }
  const [first = record.start, ...others] = new Set(heads.flatMap((head) => replaced.get(head) ?? head));
  const parents: Draft['parents'] = [first, ...(await notMergedInto(store, first, others))];

  const { leftOut } = added;
  const mended: [string, Entry][] = [];
  if (!changes.isEmpty) {
    const [own, ...merged] = await Promise.all(parents.map((parent) => changedPaths(store, parent, added.tree)));
    for (const [path, { from, to }] of own ?? []) {
      const source = sourceOf(path);
      // What a parent has already is not this commit's doing.
      if (!changes.touches(source) || merged.some((side) => !side.has(path))) continue;
      const entry = await changes.without(source, to);
      if (!entry) leftOut.set(path, 'setup');
      if (!isSame(entry ?? from, to)) mended.push([path, entry ?? from]);
    }
  }
  const tree = mended.length > 0 ? await store.treeWith(added.tree, mended) : added.tree;
  const isNew = first !== tip || parents.length > 1 || tree !== (await store.own.run(['rev-parse', `${tip}^{tree}`]));
  return {
    ...(isNew && { id: await store.plainCommit(tree, parents) }),
    tree,
    parents,
    unseen: commits.filter(({ id }) => !replaced.has(id)),
    replaces: replaced.size,
    leftOut,
    refusal: obstacle ?? added.refusal,
  };
}

async function changedPaths(store: Store, from: string, to: string): Promise<Map<string, Difference>> {
  return new Map((await store.differences(from, to)).map((difference) => [difference.path, difference]));
}

/** Parents first. What a remote or the host's own checkout has is not the room's, and nor is what an approval covered. */
async function unseenCommits(store: Store, record: WorktreeRecord, heads: string[]): Promise<Commit[]> {
  const { start, pushed, approved = [] } = record;
  if (heads.every((head) => head === start)) return [];
  const user = store.shared.with({ GIT_DIR: store.place.repository.gitDir });
  const hosts = await user.resolve('HEAD').catch(() => undefined);
  const known = [start, pushed ?? [], hosts ?? []].flat();
  const flags = ['--topo-order', '--reverse', '--parents', '--ignore-missing'];
  const lines = await store.history.lines(['rev-list', ...flags, ...heads, '--not', ...known, '--remotes']);
  return lines.flatMap((line) => {
    const [id = '', ...parents] = line.split(' ');
    return approved.some(({ commit }) => commit === id) ? [] : [{ id, parents }];
  });
}

async function notMergedInto(store: Store, commit: string, others: string[]): Promise<string[]> {
  const answers = await Promise.all(others.map((id) => store.history.ask(['merge-base', '--is-ancestor', id, commit])));
  return others.filter((_, index) => answers[index] === undefined);
}

async function obstacleIn(store: Store): Promise<string | undefined> {
  const operation = await operationIn(store);
  if (operation && operation !== 'merge') return `A \`git ${operation}\` is unfinished. ${wayOut(operation)}`;
  if (operation && statOf(store.place.gitDir, 'MERGE_AUTOSTASH'))
    return `A \`git merge\` is unfinished, and has stashed other changes. ${wayOut(operation)}`;
  const branch = branchOf(store.place.room);
  const head = await store.checkout.ask(['symbolic-ref', '--quiet', '--short', 'HEAD']);
  if (head === branch) return undefined;
  const where = head === undefined ? 'on no branch' : `on ${textOf(head)}`;
  return `The worktree is ${where}, not on ${branch}. Have an agent run \`git switch -C ${branch}\`, which keeps the work.`;
}
