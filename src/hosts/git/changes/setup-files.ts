import { z } from 'zod';
import { filesUnder, forEachFile, stampOf, statOf } from '../file-system.ts';
import { readJson, writeJson } from '../json-files.ts';
import { ABSENT, type FileChange, isFile, type ObjectStore, type TreeEntry } from '../object-store.ts';
import { lineEnded } from '../run-git.ts';
import { blobId, contentOf } from '../versions/file-entries.ts';
import { frozenFiles, ignoredRootFinder } from '../versions/ignored-files.ts';
import type { Scan } from '../versions/scan-files.ts';
import { GENERATED } from './patches.ts';
import { Staging } from './staging.ts';

/** Lists the files that no version holds, as `setup` left them, each as `size time path`. */
const UNVERSIONED_FILE = 'after-setup.json';
/** Identifies `setup`'s files after a rename: by content, by lines, and for ignored ones by inode. */
const MARKS_FILE = 'setup-marks.json';
const marksSchema = z.object({
  blobs: z.array(z.string()),
  lines: z.array(z.string()),
  ignored: z.array(z.tuple([z.string(), z.string()])),
});
/** The sizes to compare. A smaller file is often the same by chance, and a larger one is a build, not settings. */
const BYTES = { least: 32, most: 256_000 };
const MAX_LINES = 5000;

/** Records the files that `setup` has just made on top of `commit`. */
export async function recordSetupFiles(store: ObjectStore, commit: string, scan: Scan): Promise<void> {
  const { top } = store.paths;
  // A folder that cannot be read must not stop the room. It will keep the worktree from being removed.
  writeJson(store.file(UNVERSIONED_FILE), await listUnversioned(store, scan).catch(() => []));
  const { git } = await Staging.open(store);
  const written = await git.list(['diff', '-z', '--name-only', '--no-renames', '--ignore-submodules', commit, '--']);
  const made = [...(await git.list(['ls-files', '-z', '--others', '--exclude-standard'])), ...scan.ignored.keys()];
  const earlier = readJson(store.file(MARKS_FILE), marksSchema);
  const [blobs, lines] = [new Set(earlier?.blobs), new Set<string>()];
  for (const path of [...written, ...made].filter((each) => !GENERATED.test(each)).slice(0, 1000)) {
    const stats = statOf(top, path);
    const bytes = stats?.isFile() && stats.size <= BYTES.most && (await contentOf(top, path, false).catch(() => {}));
    if (!bytes) continue;
    if (bytes.length >= BYTES.least && !written.includes(path)) blobs.add(blobId(bytes, commit.length));
    if (!bytes.includes(0))
      for (const line of linesOf(bytes.toString('latin1'))) if (valuesOf(line).length > 0) lines.add(line);
  }
  // A copy of a committed file is nobody's secret.
  if (blobs.size > 0)
    for (const { to } of await store.differences(await store.emptyTree(), commit)) blobs.delete(to.id);
  const kept = [...new Set([...[...lines].slice(0, MAX_LINES), ...(earlier?.lines ?? [])])];
  writeJson(store.file(MARKS_FILE), { blobs: [...blobs], lines: kept, ignored: [...scan.ignored] });
}

/**
 * Finds the changes from `commit` that are one of `setup`'s files under any name, or have a line of such a file with a
 * value that is nowhere in the repository. Returns those lines, if any, by `keyOf`.
 */
export async function madeBySetup(
  store: ObjectStore,
  commit: string,
  changes: FileChange[],
): Promise<Map<string, string[]>> {
  const { top } = store.paths;
  const made = new Map<string, string[]>();
  const marks = readJson(store.file(MARKS_FILE), marksSchema);
  const added = changes.filter(({ from }) => from.mode === ABSENT);
  const unversioned = new Set(added.length > 0 ? readUnversioned(store) : []);
  const paths = new Set([...unversioned].map((file) => file.replace(/^\S+ \S+ /, '')));
  const [blobs, ignored] = [new Set(marks?.blobs), new Map(marks?.ignored)];
  const rootOf = ignoredRootFinder(top, ignored);
  await forEachFile(added, ({ path, to }) => {
    const [root, stats] = [rootOf(path), statOf(top, path)];
    // In a folder that `setup` made, a file that is new or has been built again is the room's own.
    const inFolder = root !== undefined && root !== path && ignored.has(root);
    const same = paths.has(path) && (!inFolder || !stats || unversioned.has(`${stampOf(stats)} ${path}`));
    if (same || (root !== undefined && !ignored.has(root))) made.set(keyOf(path, to), []);
  });
  for (const { path, to } of changes) if (blobs.has(to.id)) made.set(keyOf(path, to), []);

  const marked = new Set(marks?.lines);
  const found = new Map<string, string[]>();
  const ids = marked.size > 0 ? changes.flatMap(({ to }) => (isFile(to) ? [to.id] : [])) : [];
  for await (const [id, text] of readSmallBlobs(store, ids))
    found.set(
      id,
      linesOf(text).filter((line) => marked.has(line)),
    );
  const values = [...new Set([...found.values()].flat().flatMap(valuesOf))];
  const common = values.length > 0 ? await wordsInCommit(store, commit, values) : new Set<string>();
  for (const { path, to } of changes) {
    const lines = (found.get(to.id) ?? []).filter((line) => valuesOf(line).some((value) => !common.has(value)));
    if (lines.length > 0) made.set(keyOf(path, to), lines);
  }
  return made;
}

export function keyOf(path: string, { id }: TreeEntry): string {
  return `${id} ${path}`;
}

export function linesOf(text: string): string[] {
  return text.split('\n').map((line) => line.trim());
}

/** The words of a setting's value that are long enough to be a secret. */
function valuesOf(line: string): string[] {
  return line.replace(/^[^=:]{1,60}[=:]/, '').match(/[^\s"',;=:/@<>(){}[\]]{6,}/g) ?? [];
}

/** Lists the files that no version holds, and that have been written since `setup`. */
export async function newUnversionedFiles(store: ObjectStore, scan: Scan): Promise<string[]> {
  const fromSetup = new Set(readUnversioned(store));
  return (await listUnversioned(store, scan)).flatMap((file) =>
    fromSetup.has(file) ? [] : file.replace(/^\S* \S+ /, ''),
  );
}

function readUnversioned(store: ObjectStore): string[] {
  return readJson(store.file(UNVERSIONED_FILE), z.array(z.string())) ?? [];
}

async function listUnversioned(store: ObjectStore, { unheld }: Scan): Promise<string[]> {
  const { top, gitDir } = store.paths;
  const known = new Set(['.git', ...(await store.own.list(['ls-files', '-z']))]);
  const tracked = new Set(await store.checkout.list(['ls-files', '-z']));
  for (const path of [...unheld.keys(), ...(await frozenFiles(store, tracked))]) known.delete(path);
  const unversioned: string[] = [];
  await forEachFile(await filesUnder(top, '.'), (path) => {
    // Git rewrites a submodule's index even when it only reads.
    if (!known.has(path) && !path.endsWith('/.git/index')) unversioned.push(`${stampOf(statOf(top, path))} ${path}`);
  });
  // The commits of submodules that `git submodule update` made are in git's folder for the worktree.
  await forEachFile(statOf(gitDir, 'modules') ? await filesUnder(gitDir, 'modules') : [], (path) => {
    if (!path.endsWith('/index')) unversioned.push(`${stampOf(statOf(gitDir, path))} .git/${path}`);
  });
  return unversioned;
}

/** Yields the text of each blob that is small enough to be settings, reading many at a time. */
async function* readSmallBlobs({ own }: ObjectStore, ids: string[]): AsyncGenerator<[id: string, text: string]> {
  const sizes = ids.length > 0 ? await own.lines(['cat-file', '--batch-check'], lineEnded(new Set(ids))) : [];
  const small = sizes.flatMap((line) => (Number(line.split(' ')[2]) <= BYTES.most ? line.split(' ', 1) : []));
  for (let first = 0; first < small.length; first += 200) {
    const all = await own.run(['cat-file', '--batch'], lineEnded(small.slice(first, first + 200)));
    for (let at = 0; at < all.length; ) {
      const start = all.indexOf('\n', at) + 1;
      const [id = '', , size] = all.slice(at, start - 1).split(' ');
      at = start + Number(size) + 1;
      yield [id, all.slice(start, at - 1)];
    }
  }
}

/** Finds which of these words occur in some file of a commit. */
async function wordsInCommit({ own }: ObjectStore, commit: string, words: string[]): Promise<Set<string>> {
  const flags = ['-F', '-I', '-h', '-o', '--no-color', '--no-line-number', '--no-column', '-f', '-'];
  const found = await own.tryRun(['grep', ...flags, commit, '--'], lineEnded(words));
  const matches = [...new Set(found?.split('\n'))];
  // Where one word contains another, git prints only one of them.
  return new Set(words.filter((word) => matches.some((match) => match.includes(word))));
}
