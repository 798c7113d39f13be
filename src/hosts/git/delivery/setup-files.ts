import { z } from 'zod';
import { filesUnder, forEachFile, stampOf, statOf } from '../disk.ts';
import { readJson, writeJson } from '../record.ts';
import { ABSENT, type Difference, type Store } from '../store.ts';
import { entryOnDisk } from '../versions/entries.ts';
import { frozenFiles, ignoredRootFinder } from '../versions/ignored.ts';
import type { Look } from '../versions/versions.ts';

/** The files that no version holds, as `setup` left them: each as `size time path`. */
const EXTRAS = 'after-setup.json';
/** What its files are known by under another name: their content, and the identity of what git ignored. */
const MARKS = 'setup-marks.json';
const marksSchema = z.object({ blobs: z.array(z.string()), ignored: z.array(z.tuple([z.string(), z.string()])) });
/** Larger files are builds and not settings, and would take long to read. */
const HASHED_BYTES = 2 ** 20;

/** Notes the files that `setup` has just made on top of `commit`. */
export async function noteSetupFiles(store: Store, commit: string, look: Look): Promise<void> {
  const { top } = store.place;
  // A folder that cannot be read must not stop the room. It will keep the worktree from being removed.
  writeJson(store.file(EXTRAS), await extrasOf(store, look).catch(() => []));
  const entries = (await store.differences(commit, look.tree)).map(({ to }) => to);
  for (const path of look.ignored.keys()) {
    const size = statOf(top, path)?.size ?? 0;
    const entry = size <= HASHED_BYTES ? await entryOnDisk(top, path, commit.length) : undefined;
    if (entry) entries.push(entry);
  }
  const blobs = new Set(entries.flatMap(({ mode, id }) => (mode === ABSENT ? [] : [id])));
  if (blobs.size > 0) {
    // A copy of a committed file is nobody's secret, and nor is an empty one.
    blobs.delete(await store.own.run(['hash-object', '--stdin']));
    for (const { to } of await store.differences(await store.emptyTree(), commit)) blobs.delete(to.id);
  }
  const earlier = readJson(store.file(MARKS), marksSchema)?.blobs ?? [];
  writeJson(store.file(MARKS), { blobs: [...new Set([...earlier, ...blobs])], ignored: [...look.ignored] });
}

/** Which of these new files `setup` made, under this name or another. */
export async function madeBySetup(store: Store, added: Difference[]): Promise<Set<string>> {
  if (added.length === 0) return new Set();
  const paths = new Set(readExtras(store).map((extra) => extra.replace(/^\S+ \S+ /, '')));
  const marks = readJson(store.file(MARKS), marksSchema);
  const blobs = new Set(marks?.blobs);
  const ignored = new Map(marks?.ignored);
  const rootOf = ignoredRootFinder(store.place.top, ignored);
  const made = new Set<string>();
  await forEachFile(added, ({ path, to }) => {
    // A new file in a folder that `setup` made is the room's own.
    const root = rootOf(path);
    const moved = root !== undefined && !ignored.has(root);
    if (paths.has(path) || blobs.has(to.id) || moved) made.add(path);
  });
  return made;
}

/** Whether a file that no version holds has been written since `setup`. */
export async function hasNewExtras(store: Store, look: Look): Promise<boolean> {
  const fromSetup = new Set(readExtras(store));
  return (await extrasOf(store, look)).some((extra) => !fromSetup.has(extra));
}

function readExtras(store: Store): string[] {
  return readJson(store.file(EXTRAS), z.array(z.string())) ?? [];
}

async function extrasOf(store: Store, { unheld }: Look): Promise<string[]> {
  const { top, gitDir } = store.place;
  const known = new Set(['.git', ...(await store.own.list(['ls-files', '-z']))]);
  const tracked = new Set(await store.checkout.list(['ls-files', '-z']));
  for (const path of [...unheld.keys(), ...(await frozenFiles(store, tracked))]) known.delete(path);
  const extras: string[] = [];
  await forEachFile(await filesUnder(top, '.'), (path) => {
    // Git rewrites a submodule's index when it only looks.
    if (!known.has(path) && !path.endsWith('/.git/index')) extras.push(`${stampOf(statOf(top, path))} ${path}`);
  });
  // The commits of submodules that `git submodule update` made are in git's folder for the worktree.
  await forEachFile(statOf(gitDir, 'modules') ? await filesUnder(gitDir, 'modules') : [], (path) => {
    if (!path.endsWith('/index')) extras.push(`${stampOf(statOf(gitDir, path))} .git/${path}`);
  });
  return extras;
}
