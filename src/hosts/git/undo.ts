import { createHash } from 'node:crypto';
import { constants, lstatSync, type Stats } from 'node:fs';
import { chmod, copyFile, mkdir, readFile, readlink, rename, rm, rmdir, symlink } from 'node:fs/promises';
import { join, posix } from 'node:path';
import type { Checkpoint } from './checkpoints.ts';
import { blockerOf, filesUnder, onDisk } from './disk.ts';
import { bytesOf, nulEnded } from './git.ts';
import { FILE_BYTES, isOmitted } from './limits.ts';
import { ABSENT, type Difference, type Entry, type Versions } from './versions.ts';

/** Puts back the files that a checkpoint changed. Each is replaced in one step, and one that is back already is skipped. */
export async function restore(versions: Versions, { before, after }: Checkpoint): Promise<void> {
  const { top, store, repository } = versions.place;
  const stage = join(store, 'stage');
  await rm(stage, { recursive: true, force: true });
  await mkdir(stage, { mode: 0o700 });
  try {
    const all = await versions.differences([before, after]);
    const uncovered = await stageOldFiles(versions, stage, before, after, all);
    const changed = all.filter(({ path, from }) => from.mode !== ABSENT || !uncovered.has(path));
    const notes = versions.notesOn(before);
    const omitted = new Set(notes.omitted);
    const unknown = changed.filter(({ path }) => isOmitted(omitted, path));
    refuse(versions, unknown, 'there is no earlier copy of these files, which were too large or unreadable');

    const pending = await stillToDo(versions, changed);
    for (const { path, from } of pending) if (from.mode === ABSENT) await rm(onDisk(top, path));
    for (const { path, from } of changed)
      if (from.mode === ABSENT) await pruneFolders(top, bytesOf(repository.prefix), path);
    const modes = new Map(notes.modes);
    for (const { path, from } of pending) if (from.mode !== ABSENT) await putBack(top, stage, path, modes.get(path));
  } finally {
    await rm(stage, { recursive: true, force: true });
  }
}

/** One name for every file, so that the repeat after a crash clears it away. */
const TEMPORARY = '.roomful-undo';
const NAMES_SHOWN = 10;

/**
 * Also gives the paths that the old rules ignored. A turn that takes `.env` out of .gitignore seems to have added
 * the file, and undoing the turn must not delete it.
 */
async function stageOldFiles(
  versions: Versions,
  stage: string,
  before: string,
  after: string,
  changed: Difference[],
): Promise<Set<string>> {
  const staging = versions.own.with({ GIT_WORK_TREE: stage });
  const old = await versions.spareIndex(staging, before);
  const rules = (await old.list(['ls-files', '-z'])).filter((path) => posix.basename(path) === '.gitignore');
  const wanted = changed.flatMap(({ path, from }) => (from.mode === ABSENT ? [] : [path]));
  await old.run(['checkout-index', '-z', '--stdin'], nulEnded(new Set([...rules, ...wanted])));
  await copyOuterRules(versions, stage);
  const next = await versions.spareIndex(staging, after);
  return new Set(await next.list(['ls-files', '-z', '--cached', '--ignored', '--exclude-standard']));
}

/** The rules above a workspace that is a subfolder apply to it, but are in none of its versions. */
async function copyOuterRules({ place: { top, scope } }: Versions, stage: string): Promise<void> {
  for (let folder = scope || '.'; folder !== '.'; ) {
    folder = posix.dirname(folder);
    const file = join(top, folder, '.gitignore');
    await mkdir(join(stage, folder), { recursive: true });
    if (lstatSync(file, { throwIfNoEntry: false })?.isFile()) await copyFile(file, join(stage, folder, '.gitignore'));
  }
}

async function stillToDo(versions: Versions, changed: Difference[]): Promise<Difference[]> {
  const { top } = versions.place;
  const leaving = new Set(changed.flatMap(({ path, from }) => (from.mode === ABSENT ? [path] : [])));
  const pending: Difference[] = [];
  const conflicts: Difference[] = [];
  for (const difference of changed) {
    const { path, from, to } = difference;
    const blocker = blockerOf(top, path);
    const stats = blocker ? undefined : lstatSync(onDisk(top, path), { throwIfNoEntry: false });
    const now = await entryOf(onDisk(top, path), stats, from.id.length);
    const is = ({ mode, id }: Entry): boolean => mode === now.mode && (mode === ABSENT || id === now.id);
    if (is(from)) continue;
    const inTheWay = stats?.isDirectory() ? await filesUnder(top, path) : blocker ? [blocker] : [];
    (is(to) && inTheWay.every((other) => leaving.has(other)) ? pending : conflicts).push(difference);
  }
  refuse(versions, conflicts, 'these files have changed since that turn');
  return pending;
}

/** What git would record for the file. It is read here, not from a version, because it may be ignored by now. */
async function entryOf(file: Buffer, stats: Stats | undefined, idLength: number): Promise<Entry> {
  if (!stats || stats.isDirectory()) return { mode: ABSENT, id: '' };
  const link = stats.isSymbolicLink();
  const readable = link || (stats.isFile() && stats.size <= FILE_BYTES);
  const bytes = readable && (await (link ? readlink(file, 'buffer') : readFile(file)).catch(() => undefined));
  if (!bytes) return { mode: 'unknown', id: '' };
  const hash = createHash(idLength === 40 ? 'sha1' : 'sha256');
  const mode = link ? '120000' : stats.mode & 0o100 ? '100755' : '100644';
  return { mode, id: hash.update(`blob ${bytes.length}\0`).update(bytes).digest('hex') };
}

async function pruneFolders(top: string, scope: string, path: string): Promise<void> {
  if (blockerOf(top, path)) return;
  for (let folder = posix.dirname(path); folder !== '.' && `${folder}/` !== scope; folder = posix.dirname(folder)) {
    // One that is not empty stays.
    await rmdir(onDisk(top, folder)).catch(() => {});
  }
}

async function putBack(top: string, stage: string, path: string, notedMode: number | undefined): Promise<void> {
  const [source, target] = [onDisk(stage, path), onDisk(top, path)];
  const temporary = onDisk(top, posix.join(posix.dirname(path), TEMPORARY));
  await mkdir(onDisk(top, posix.dirname(path)), { recursive: true });
  await rm(temporary, { force: true });
  const [old, now] = [lstatSync(source), lstatSync(target, { throwIfNoEntry: false })];
  if (old.isSymbolicLink()) await symlink(await readlink(source, 'buffer'), temporary);
  else {
    await copyFile(source, temporary, constants.COPYFILE_EXCL);
    // Git knows only whether a file is executable, and a private file must stay private.
    const known = [notedMode, now?.isFile() ? now.mode : undefined];
    await chmod(temporary, (known.find((mode) => mode && (mode & 0o100) === (old.mode & 0o100)) ?? old.mode) & 0o777);
  }
  if (now?.isDirectory()) await rm(target, { recursive: true });
  await rename(temporary, target);
}

function refuse(versions: Versions, files: Difference[], why: string): void {
  if (files.length === 0) return;
  const names = files.slice(0, NAMES_SHOWN).map(({ path }) => versions.nameOf(path));
  const more = files.length > NAMES_SHOWN ? ` and ${files.length - NAMES_SHOWN} more` : '';
  throw new Error(`Nothing was undone, because ${why}: ${names.join(', ')}${more}.`);
}
