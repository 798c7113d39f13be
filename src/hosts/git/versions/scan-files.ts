import { existsSync, rmSync } from 'node:fs';
import { relative } from 'node:path';
import { z } from 'zod';
import { contains } from '../../../base/paths.ts';
import type { Changes } from '../../../router/model/workspace.ts';
import { forEachFile, hashOf, identityOf, rootOf, stampOf, statOf } from '../file-system.ts';
import { readJson, writeJson } from '../json-files.ts';
import type { ObjectStore } from '../object-store.ts';
import { bytesOf, checkedId, nulEnded } from '../run-git.ts';
import { frozenFiles, identifyIgnored } from './ignored-files.ts';
import { SWAP_FOLDER } from './replace-files.ts';
import { partitionChanges, unversionedSchema } from './unversioned-files.ts';

/** A map by path, which is stored as a list of pairs. */
function byPath<Value>(value: z.ZodType<Value>): z.ZodType<Map<string, Value>> {
  return z.array(z.tuple([z.string(), value])).transform((pairs) => new Map(pairs));
}

const versionSchema = z.object({
  /** The git tree of the exact bytes on disk. */
  tree: z.string(),
  unheld: byPath(unversionedSchema),
});
/** One exact state of a room's files. Its id is that of its tree, unless there is something that no tree can hold. */
export type Version = z.infer<typeof versionSchema> & { id: string };

export const scanSchema = versionSchema.extend({
  id: z.string(),
  /** What git ignores, or ignored when it was first seen. */
  ignored: byPath(z.string()),
  /** The unusual file permissions, since git knows only whether a file is executable. */
  permissions: byPath(z.number()),
});
/** A version, with what else its scan saw. */
export type Scan = z.infer<typeof scanSchema>;

/**
 * The saved last scan. `index` is the stamp of the checkout's own index, which says what git tracks. `missing` are the
 * absent tracked files: one that an ignore rule matches would come back unnoticed. `frozen` is from `frozenFiles`.
 */
const lastSchema = scanSchema.extend({ index: z.string(), missing: z.array(z.string()), frozen: z.array(z.string()) });
export const LAST_SCAN = 'last-look.json';

export function serializeScan({ id, tree, unheld, ignored, permissions }: Scan): object {
  return { id, tree, unheld: [...unheld], ignored: [...ignored], permissions: [...permissions] };
}

export function lastScan(store: ObjectStore): z.infer<typeof lastSchema> | undefined {
  return readJson(store.file(LAST_SCAN), lastSchema);
}

export function versionOf(store: ObjectStore, id: string): Version {
  const noted = readJson(store.file(`versions/${checkedId(id)}.json`), versionSchema);
  return { id, tree: noted?.tree ?? id, unheld: new Map(noted?.unheld) };
}

/** Records the files as they are now. While nothing changes, this is one git process. */
export async function scanFiles(store: ObjectStore): Promise<Scan> {
  rmSync(store.file('private/index.lock'), { force: true });
  try {
    return await scanOnce(store);
  } catch (error) {
    // The index may name objects that went with the user's repository. The files themselves still have them.
    if (!/bad (?:tree )?object|invalid object|unable to read|index file/.test(String(error))) throw error;
    rmSync(store.file('private/index'), { force: true });
    store.setHead(undefined);
    return scanOnce(store, true);
  }
}

/** Makes the next scan read every file, and forget what was seen. */
export function resetScans(store: ObjectStore): void {
  for (const name of ['private/index', LAST_SCAN]) rmSync(store.file(name), { force: true });
  store.setHead(undefined);
}

export function unversionedChanges(from: Version, to: Version): string[] {
  const roots = new Set([...from.unheld.keys(), ...to.unheld.keys()]);
  return [...roots].filter((root) => from.unheld.get(root)?.stamp !== to.unheld.get(root)?.stamp);
}

export async function changesBetween(store: ObjectStore, from: Version, to: Version): Promise<Changes | undefined> {
  const [counts, unheld] = [await store.lineCounts(from.tree, to.tree), unversionedChanges(from, to)];
  if (counts.length + unheld.length === 0) return undefined;
  return { ...store.summarizeCounts(counts), ...(unheld.length > 0 && { unheld: store.summarizePaths(unheld) }) };
}

async function scanOnce(store: ObjectStore, fromScratch = false): Promise<Scan> {
  const { top, gitDir } = store.paths;
  const last = lastScan(store);
  const index = stampOf(statOf(gitDir, 'index'));
  const status = await statusOf(store);
  const ignored = await identifyIgnored(top, status.ignored);
  const save = (found: Scan, missing: string[], frozen: string[]): Scan => {
    writeJson(store.file(LAST_SCAN), { ...serializeScan(found), index, missing, frozen });
    return found;
  };
  const sameIndex = last?.index === index && !fromScratch;
  const returned: string[] = [];
  await forEachFile(last?.missing ?? [], (path) => statOf(top, path)?.isDirectory() === false && returned.push(path));
  const unchanged = !status.ahead && status.changed.size + status.added.length + returned.length === 0;
  if (unchanged && sameIndex && last.unheld.size === 0) return save({ ...last, ignored }, last.missing, last.frozen);

  const listed = (...flags: string[]): Promise<string[]> =>
    store.checkout.list(['ls-files', '-z', ...flags, '--', store.paths.scope || '.']);
  const tracked = new Set(await listed());
  const roots = new Set(status.ignored);
  const forced = sameIndex ? returned : [...tracked].filter((path) => rootOf(roots, path));
  const { changed } = status;
  const wasFrozen = new Set(last?.frozen);
  const frozen = changed.size + status.added.length > 0 ? await frozenFiles(store, tracked) : wasFrozen;
  // A deletion along with the new rule counts, or an undo would not bring the file back.
  const unseen = new Set([...frozen].filter((path) => changed.has(path) && (wasFrozen.has(path) || statOf(top, path))));
  const { versioned, unheld, uncovered } = await partitionChanges(
    store,
    new Set([...[...changed].filter((path) => !unseen.has(path)), ...status.added, ...forced]),
    { tracked, changed },
    last ?? { unheld: new Map(), ignored: new Map() },
  );
  await forEachFile([...uncovered, ...unseen], (root) => {
    const stats = statOf(top, root);
    if (stats) ignored.set(root, identityOf(stats));
  });
  for (const path of forced) ignored.delete(path);

  const paths = (there: boolean): string[] =>
    [...versioned].flatMap(([path, stats]) => (!!stats === there ? [path] : []));
  const update = async (flags: string[], files: string[]): Promise<unknown> =>
    files.length > 0 && store.files.run(['update-index', ...flags, '-z', '--stdin'], nulEnded(files));
  await update(['--force-remove'], paths(false));
  await update(['--add', '--remove', '--replace'], paths(true));
  const tree = last && versioned.size === 0 && !status.ahead ? last.tree : await store.files.run(['write-tree']);
  if (tree !== last?.tree) await keepNew(store, fromScratch ? undefined : last?.tree, tree);

  const id = unheld.size === 0 ? tree : hashOf([tree, [...unheld]]);
  if (id !== tree) writeJson(store.file(`versions/${id}.json`), { tree, unheld: [...unheld] });
  const permissions = new Map(last?.permissions);
  for (const [path, stats] of versioned) {
    if (stats?.isFile() && !USUAL_PERMISSIONS.includes(stats.mode & 0o777)) permissions.set(path, stats.mode & 0o777);
    else permissions.delete(path);
  }
  const missing = sameIndex && returned.length + paths(false).length === 0 ? last.missing : await listed('--deleted');
  const found = save({ id, tree, unheld, ignored, permissions }, missing, [...frozen]);
  // Last, so that an index which is ahead of what was saved shows in the next status.
  if (status.ahead || versioned.size > 0) store.setHead(await store.deterministicCommit(tree));
  return found;
}

async function keepNew(store: ObjectStore, previous: string | undefined, tree: string): Promise<void> {
  const from = previous ?? (await store.checkout.resolve('HEAD^{tree}')) ?? (await store.emptyTree());
  // At first only what is there is kept, since a partial clone lacks the files that its checkout does not have.
  if (previous) await store.keepBetween(from, tree);
  else await store.keep([tree, ...(await store.objectsOf(tree, '--not', from))]);
}

interface Status {
  /** Whether the index differs from the last scan that was saved. */
  ahead: boolean;
  changed: Set<string>;
  added: string[];
  ignored: string[];
}

async function statusOf({ files, paths: { top, home, scope } }: ObjectStore): Promise<Status> {
  const hidden = [`${SWAP_FOLDER}/`, ...(contains(top, home) ? [`${relative(top, home)}/`] : [])];
  // With locks allowed, git records files that were only touched, which it would otherwise read at every scan.
  const git = files.with({ GIT_LITERAL_PATHSPECS: '0', GIT_OPTIONAL_LOCKS: '1' });
  const flags = ['--porcelain', '-z', '--no-renames', '--untracked-files=all', '--ignored=matching'];
  const paths = [`:(literal)${scope || '.'}`, ...hidden.map((path) => `:(exclude,literal)${path}`)];
  const lines = await git.list(['status', ...flags, '--', ...paths]);
  const hasIndex = existsSync(`${files.env.GIT_DIR}/index`);
  const status: Status = { ahead: !hasIndex, changed: new Set(), added: [], ignored: [] };
  const skipped = new Set(hidden.map(bytesOf));
  for (const line of lines) {
    const path = line.slice(3);
    if (rootOf(skipped, path)) continue;
    if (line[0] === '!') status.ignored.push(path);
    else if (line[0] === '?') status.added.push(path);
    else if (line[1] !== ' ') status.changed.add(path);
    if (!'!? '.includes(line[0] ?? '')) status.ahead = true;
  }
  return status;
}

const USUAL_PERMISSIONS = [0o644, 0o664, 0o755, 0o775];
