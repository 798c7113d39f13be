import type { GitStatus, LeftOut } from '../../../router/model/workspace.ts';
import { hashOf } from '../file-system.ts';
import { ABSENT, entriesOf, type FileChange, isSame, type ObjectStore, type TreeEntry } from '../object-store.ts';
import { checkpointsOf, type StoredCheckpoint } from '../versions/checkpoints.ts';
import { frozenFiles } from '../versions/ignored-files.ts';
import { scanFiles } from '../versions/scan-files.ts';
import type { Comparison } from './patches.ts';
import { type ChangeReport, groupLeftOut } from './worktree-status.ts';

/** Reports the changes of a room with no worktree: what its own turns did, whatever has become of the files since. */
export async function inPlaceReport(store: ObjectStore): Promise<ChangeReport> {
  const now = await scanFiles(store);
  const active = checkpointsOf(store).filter(({ undone }) => !undone);
  const leftOut = new Map<string, LeftOut['why']>();
  for (const root of active.flatMap(({ unheld, moves }) => [...unheld, ...moves.map(([, to]) => to)])) {
    const why = now.unheld.get(root)?.why;
    if (why) leftOut.set(root, why);
  }
  const latest = new Map(active.flatMap(({ files }) => files.map((file) => [file.path, file])));
  const touched = [...latest.values()];
  const tracked = new Set(latest.size > 0 ? await store.checkout.list(['ls-files', '-z']) : []);
  const existing = touched.map(({ path, from, to }): [string, TreeEntry] => [path, to.mode === ABSENT ? from : to]);
  const hidden = latest.size > 0 ? await frozenFiles(store, tracked, existing) : new Set<string>();
  for (const { path } of active.flatMap(({ files }) => files.filter((file) => file.hidden))) hidden.add(path);
  const treeAfterTurns = latest.size > 0 ? await store.treeWith(now.tree, entriesOf(touched, 'to')) : now.tree;
  const editedSince = await store.differences(treeAfterTurns, now.tree);
  for (const { path } of editedSince) leftOut.set(path, 'edited');
  for (const { files } of active.filter(({ unsure }) => unsure))
    for (const { path } of files) leftOut.set(path, 'unsure');
  for (const path of hidden) leftOut.set(path, 'hidden');

  const head = latest.size > 0 ? await store.checkout.resolve('HEAD') : undefined;
  const committed = new Set(head ? await store.history.list(['ls-tree', '-r', '-z', '--name-only', head]) : []);
  const compare = (checkpoints: StoredCheckpoint[]): Promise<Comparison[]> => {
    const shown = checkpoints.flatMap(({ files }) => files.filter(({ path }) => !hidden.has(path)));
    return comparisonsOf(store, shown, committed);
  };
  // An agent can read the files anyway, so it also reviews changes that may not be the room's.
  const all = await compare(active);
  const sure = active.some(({ unsure }) => unsure) ? await compare(active.filter(({ unsure }) => !unsure)) : all;
  const counts = (await Promise.all(sure.map(({ from, to }) => store.lineCounts(from, to)))).flat();
  const status: GitStatus = {
    version: now.id,
    // Not the version, so that what people do elsewhere in the folder breaks no gate.
    seal: hashOf([all, editedSince, [...now.unheld].filter(([root]) => leftOut.has(root) || latest.has(root))]),
    ...(counts.length > 0 && { changes: store.summarizeCounts(counts) }),
    leftOut: groupLeftOut(store, leftOut),
  };
  return { status, all, parts: counts.length > 0 ? [{ of: 'all', comparisons: sure }] : [] };
}

/** Groups changes into comparisons. A file that someone edited between turns is compared twice, to omit their lines. */
async function comparisonsOf(store: ObjectStore, files: FileChange[], committed: Set<string>): Promise<Comparison[]> {
  const layers: Map<string, FileChange>[] = [];
  for (const file of files) {
    const depth = layers.findLastIndex((layer) => layer.has(file.path));
    const last = layers[depth]?.get(file.path);
    if (last && isSame(last.to, file.from)) last.to = file.to;
    else (layers[depth + 1] ??= new Map()).set(file.path, { ...file });
  }
  const comparisons: Comparison[] = [];
  for (const layer of layers) {
    // An uncommitted file that the room only deleted is someone else's, and not for the channel.
    const hidesDeleted = [...layer].some(
      ([path, { from, to }]) => from.mode !== ABSENT && to.mode === ABSENT && !committed.has(path),
    );
    comparisons.push({ ...(await store.treesOf([...layer.values()])), hidesDeleted });
  }
  return comparisons;
}
