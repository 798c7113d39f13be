import { rmSync, writeFileSync } from 'node:fs';
import { shortId } from '../../../router/text/format-changes.ts';
import type { ObjectStore, TreeEntry } from '../object-store.ts';

export interface MergedTree {
  /** Text that conflicts has markers in it. */
  tree: string;
  /** For each file that conflicts, the entry of each stage that it has: 1 the ancestor, 2 ours, 3 theirs. */
  conflicts: Map<string, Map<number, TreeEntry>>;
}

/** A merge driver is a command that the config names, and may be a script that agents can edit. So none is read. */
const NO_CONFIG = { GIT_CONFIG_GLOBAL: '/dev/null', GIT_CONFIG_NOSYSTEM: '1' };

/** Merges a commit into a tree that stands on the commits `heads`. Writes only to the store. */
export async function mergeInto(
  store: ObjectStore,
  tree: string,
  heads: string[],
  commit: string,
): Promise<MergedTree> {
  const ancestor = await store.history.tryRun(['merge-base', commit, ...heads]);
  if (!ancestor) throw new Error(`Commit ${shortId(commit)} shares no history with this room's branch.`);
  return mergeFrom(store, ancestor, tree, commit);
}

/** Makes in `tree` the changes that lead from `ancestor` to `commit`. */
export async function mergeFrom(
  store: ObjectStore,
  ancestor: string,
  tree: string,
  commit: string,
): Promise<MergedTree> {
  // The store does not know where a shallow clone's history ends, so it merges stand-ins that have no other.
  const standIn = async (id: string, parents: string[]): Promise<string> =>
    store.deterministicCommit(await store.history.run(['rev-parse', `${id}^{tree}`]), parents);
  const root = await standIn(ancestor, []);
  // Git labels the markers with the names that it is given.
  const sides = { room: await standIn(tree, [root]), incoming: await standIn(commit, [root]) };
  const refFile = (name: string): string => store.file(`private/refs/${name}`);
  try {
    for (const [name, id] of Object.entries(sides)) writeFileSync(refFile(name), `${id}\n`);
    const merge = ['merge-tree', '--write-tree', '-z', '--no-messages', ...Object.keys(sides)];
    return parse(await store.own.with(NO_CONFIG).answer(['-c', 'core.attributesFile=/dev/null', ...merge]));
  } catch (error) {
    if (!/usage: git merge-tree|unknown rev --write-tree/.test(String(error))) throw error;
    throw new Error('Merging needs git 2.38 or later. Update git on the host.');
  } finally {
    for (const name of Object.keys(sides)) rmSync(refFile(name), { force: true });
  }
}

/** The tree that git makes of these commits by itself. Whatever differs from it is someone's own work. */
export async function mergedTree(store: ObjectStore, first: string, others: string[]): Promise<string> {
  let tree = first;
  for (const [n, commit] of others.entries())
    ({ tree } = await mergeInto(store, tree, [first, ...others.slice(0, n)], commit));
  return tree;
}

function parse(output: string): MergedTree {
  const [tree = '', ...lines] = output.split('\0');
  if (!/^[\da-f]{40,64}$/.test(tree)) throw new Error('Git could not merge the files, and gave no reason.');
  const conflicts: MergedTree['conflicts'] = new Map();
  for (const line of lines) {
    const [, mode, id, stage, path] = /^(\d+) (\w+) (\d)\t(.*)$/s.exec(line) ?? [];
    if (mode && id && path) conflicts.set(path, new Map(conflicts.get(path)).set(Number(stage), { mode, id }));
  }
  return { tree, conflicts };
}
