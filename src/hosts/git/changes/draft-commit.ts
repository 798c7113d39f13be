import type { LeftOut } from '../../../router/model/workspace.ts';
import { statOf } from '../file-system.ts';
import { isSame, NO_FILE, type ObjectStore, type TreeEntry } from '../object-store.ts';
import type { WorktreeRecord } from '../room-record.ts';
import { textOf } from '../run-git.ts';
import { howToFinish, howToRun, mergeHeads, unfinishedOperation } from '../unfinished-operations.ts';
import { type Version, versionOf } from '../versions/scan-files.ts';
import { addAll } from './add-all.ts';
import { SetupChanges } from './setup-changes.ts';
import { Staging } from './staging.ts';

/** The commit that `git add -A && git commit` would make, without `setup`'s changes. Only the object store has it. */
export interface DraftCommit {
  /** Depends only on the tree and the parents. Absent if there is nothing to commit. */
  id?: string;
  tree: string;
  parents: [string, ...string[]];
  /** Ancestors of the draft that no remote has and nobody has approved. Push sends them too. */
  unseen: UnsentCommit[];
  /** How many commits the draft replaces, because they hold what `setup` wrote. */
  replaces: number;
  leftOut: Map<string, LeftOut['why']>;
  /** Why the draft cannot be committed. */
  refusal?: string;
}

interface UnsentCommit {
  id: string;
  parents: string[];
}

export async function draftCommit(
  store: ObjectStore,
  record: WorktreeRecord,
  tip: string,
  now: Version,
): Promise<DraftCommit> {
  const [setup = { commit: record.start, version: record.start }, ...otherSetups] = record.setups ?? [];
  const staging = await Staging.open(store);
  const heads = [tip, ...mergeHeads(store)];
  // Not in parallel: `addAll` writes in the store, and must not outlast this call if another part fails.
  const added = await addAll(store, staging, versionOf(store, setup.version), now);
  const [commits, blocker] = await Promise.all([unsentCommits(store, record, heads), commitBlocker(store)]);
  const setups: SetupChanges[] = [];
  for (const each of [setup, ...otherSetups])
    setups.push(await SetupChanges.read(store, staging, each, now, [added.tree, ...commits.map(({ id }) => id)]));
  const hasSetup = setups.some(({ isEmpty }) => !isEmpty);

  const replaced = hasSetup ? await commitsToReplace(store, setups, commits) : new Map<string, string[]>();
  const [first = record.start, ...others] = new Set(heads.flatMap((head) => replaced.get(head) ?? head));
  const parents: DraftCommit['parents'] = [first, ...(await notMergedInto(store, first, others))];

  const { leftOut } = added;
  const corrected: [string, TreeEntry][] = [];
  for (const [path, { now: entry, before }] of hasSetup ? await againstParents(store, added.tree, parents) : []) {
    const kept = await withoutSetups(setups, path, entry, before);
    const wanted = kept ?? before[0] ?? NO_FILE;
    if (!kept) leftOut.set(path, 'setup');
    if (!isSame(wanted, entry)) corrected.push([path, wanted]);
  }
  const tree = corrected.length > 0 ? await store.treeWith(added.tree, corrected) : added.tree;
  const isNew = first !== tip || parents.length > 1 || tree !== (await store.own.run(['rev-parse', `${tip}^{tree}`]));
  return {
    ...(isNew && { id: await store.deterministicCommit(tree, parents) }),
    tree,
    parents,
    unseen: commits.filter(({ id }) => !replaced.has(id)),
    replaces: replaced.size,
    leftOut,
    refusal: blocker ?? added.refusal,
  };
}

/** Finds the commits that hold what `setup` wrote, and their descendants, each with the parents that replace it. */
async function commitsToReplace(
  store: ObjectStore,
  setups: SetupChanges[],
  commits: UnsentCommit[],
): Promise<Map<string, string[]>> {
  const replaced = new Map<string, string[]>();
  for (const { id, parents } of commits) {
    let isReplaced = parents.some((parent) => replaced.has(parent));
    for (const [path, { now, before }] of isReplaced ? [] : await againstParents(store, id, parents))
      for (const changes of setups) isReplaced ||= await changes.isIn(path, now, before);
    const kept = parents.flatMap((parent) => replaced.get(parent) ?? parent);
    if (isReplaced) replaced.set(id, kept);
  }
  return replaced;
}

/** Takes `setup`'s changes out of a file: the first run's, unless an undo has brought back the lines of another. */
async function withoutSetups(
  setups: SetupChanges[],
  path: string,
  entry: TreeEntry,
  parents: TreeEntry[],
): Promise<TreeEntry | undefined> {
  let kept: TreeEntry | undefined = entry;
  for (const changes of setups.length > 1 ? setups : [])
    if (kept && (await changes.isWhollyIn(path, kept))) kept = await changes.without(path, kept, parents);
  if (kept !== entry) return kept;
  for (const changes of setups.slice(1))
    if ((await changes.isIn(path, entry, parents)) && !(await setups[0]?.isIn(path, entry, parents)))
      return changes.without(path, entry, parents);
  return setups[0]?.without(path, entry, parents);
}

/** Lists each file that differs from the first parent's, with what every parent has there. */
async function againstParents(
  store: ObjectStore,
  tree: string,
  parents: string[],
): Promise<Map<string, { now: TreeEntry; before: TreeEntry[] }>> {
  const [own = [], ...others] = await Promise.all(
    (parents.length > 0 ? parents : [await store.emptyTree()]).map((parent) => store.differences(parent, tree)),
  );
  const sides = others.map((side) => new Map(side.map(({ path, from }) => [path, from])));
  return new Map(
    own.map(({ path, from, to }) => [path, { now: to, before: [from, ...sides.map((side) => side.get(path) ?? to)] }]),
  );
}

/** Lists the commits that no remote has and no approval covered, parents first. */
async function unsentCommits(store: ObjectStore, record: WorktreeRecord, heads: string[]): Promise<UnsentCommit[]> {
  const { start, pushed, approved = [] } = record;
  if (heads.every((head) => head === start)) return [];
  const known = [start, pushed ?? []].flat();
  const flags = ['--topo-order', '--reverse', '--parents', '--ignore-missing'];
  const lines = await store.history.lines(['rev-list', ...flags, ...heads, '--not', ...known, '--remotes']);
  return lines.flatMap((line) => {
    const [id = '', ...parents] = line.split(' ');
    return approved.some(({ commit }) => commit === id) ? [] : [{ id, parents }];
  });
}

async function notMergedInto(store: ObjectStore, commit: string, others: string[]): Promise<string[]> {
  const answers = await Promise.all(
    others.map((id) => store.history.tryRun(['merge-base', '--is-ancestor', id, commit])),
  );
  return others.filter((_, index) => answers[index] === undefined);
}

async function commitBlocker(store: ObjectStore): Promise<string | undefined> {
  const operation = await unfinishedOperation(store);
  if (operation && operation !== 'merge')
    return `A \`git ${operation}\` is unfinished. ${howToFinish(store, operation)}`;
  if (operation && statOf(store.paths.gitDir, 'MERGE_AUTOSTASH'))
    return `A \`git merge\` is unfinished, and has stashed other changes. ${howToFinish(store, operation)}`;
  const { branch } = store.paths;
  const head = await store.checkout.tryRun(['symbolic-ref', '--quiet', '--short', 'HEAD']);
  if (head === branch) return undefined;
  const where = head === undefined ? 'on no branch' : `on ${textOf(head)}`;
  return `The worktree is ${where}, not on ${branch}. ${howToRun(store, `\`git switch -C ${branch}\``)} That keeps the work.`;
}
