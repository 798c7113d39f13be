import { pathWords } from '../../../router/text/format-changes.ts';
import type { DraftCommit } from '../changes/draft-commit.ts';
import { Staging } from '../changes/staging.ts';
import { blockingFile, filesUnder, rootOf, statOf } from '../file-system.ts';
import { filtersOf, withoutFilters } from '../filters.ts';
import { ABSENT, type FileChange, isFile, NO_FILE, type ObjectStore, SUBMODULE } from '../object-store.ts';
import { commandError } from '../remote/failures.ts';
import type { RemoteGit } from '../remote/remote.ts';
import { bytesOf, lineEnded } from '../run-git.ts';
import { howToRun } from '../unfinished-operations.ts';
import { fingerprintOf, type Replacement } from '../versions/replace-files.ts';

/** Says what to write on disk for the changes of a merge. Refuses if that would overwrite what git has no copy of. */
export async function mergedFiles(
  store: ObjectStore,
  { leftOut }: DraftCommit,
  changes: FileChange[],
  checkOut: { tree: string; remoteGit: RemoteGit },
): Promise<Replacement['files']> {
  const { top } = store.paths;
  const staging = await Staging.open(store);
  const index = await staging.index();
  // A submodule's folder stays as it is, and a sparse checkout stays sparse.
  const wanted = changes
    .filter(({ from, to }) => [from, to].some(({ mode }) => mode !== ABSENT && mode !== SUBMODULE))
    .filter(({ path }) => !index.get(path)?.flagged || statOf(top, path))
    .map((change) => (change.to.mode === SUBMODULE ? { ...change, to: NO_FILE } : change));
  const marks = wanted.map(({ path }) => (blockingFile(top, path) ? '' : fingerprintOf(top, path)));

  const leaving = new Set(wanted.flatMap(({ path, to }) => (to.mode === ABSENT ? [path] : [])));
  const inTheWay: string[] = [];
  for (const change of wanted) {
    if (rootOf(leftOut, change.path)) inTheWay.push(change.path);
    else inTheWay.push(...(await occupants(top, change)).filter((path) => !leaving.has(path)));
  }
  if (inTheWay.length > 0)
    throw new Error(
      `The merge would overwrite what no commit would hold: ${pathWords(store.summarizePaths(inTheWay))}. Have an agent move that away or put it back as it was, and sync again.`,
    );

  const files = wanted.flatMap(({ path, to }) => (isFile(to) ? [path] : []));
  for (const [path, filter] of await staging.filtered(files))
    throw new Error(
      `${store.displayPath(path)} goes through git's "${filter}" filter, which Roomful does not run. ${howToRun(store, '`git merge`')}`,
    );
  const ids = await checkedOutIds(store, files, checkOut);
  return wanted.map(({ path, to }, n) => ({
    path,
    entry: { ...to, id: ids.get(path) ?? to.id },
    mark: marks[n] ?? '',
  }));
}

/** What stands on disk where a new file is to go, such as an ignored file. */
async function occupants(top: string, { path, from, to }: FileChange): Promise<string[]> {
  if (to.mode === ABSENT || (from.mode !== ABSENT && from.mode !== SUBMODULE)) return [];
  const blocker = blockingFile(top, path);
  if (blocker) return [blocker];
  const stats = statOf(top, path);
  if (stats?.isDirectory()) return filesUnder(top, path);
  return stats ? [path] : [];
}

/** Stores these files of a tree as a checkout has them: with their line endings, and LFS files downloaded. */
async function checkedOutIds(
  store: ObjectStore,
  paths: string[],
  { tree, remoteGit }: { tree: string; remoteGit: RemoteGit },
): Promise<Map<string, string>> {
  if (paths.length === 0) return new Map();
  const variables = withoutFilters(await filtersOf(store.checkout));
  const wanted = new Set(paths);
  const all = await store.differences(await store.emptyTree(), tree);
  const entries = all.filter(
    ({ path, to }) => wanted.has(path) || (isFile(to) && /(?:^|\/)\.gitattributes$/.test(path)),
  );
  return store.withTemporaryFolder(async (folder) => {
    const { env } = await store.temporaryIndex(
      store.checkout.with({ GIT_WORK_TREE: folder }, folder),
      undefined,
      entries.map(({ path, to }) => [path, to]),
    );
    const where = Object.entries(env).filter(([name]) => LOCATIONS.test(name));
    const result = await remoteGit(folder, ['checkout-index', '--all', '--force'], {
      ...variables,
      ...Object.fromEntries(where),
    });
    if (!result.passed) throw commandError('The merged files could not be written: git', result);
    const names = lineEnded(paths.map((path) => cQuoted(`${bytesOf(folder)}/${path}`)));
    const ids = await store.own.lines(['hash-object', '-w', '--no-filters', '--stdin-paths'], names);
    return new Map(paths.map((path, n) => [path, ids[n] ?? '']));
  });
}

const LOCATIONS = /^GIT_(?:DIR|WORK_TREE|INDEX_FILE|OBJECT_DIRECTORY|ALTERNATE_OBJECT_DIRECTORIES)$/;

/** Quotes a path as git reads it from a list of lines. */
function cQuoted(path: string): string {
  return `"${path.replace(/["\\\n\r]/g, (byte) => `\\${byte.charCodeAt(0).toString(8).padStart(3, '0')}`)}"`;
}
