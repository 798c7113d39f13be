import { cpSync, readdirSync, renameSync } from 'node:fs';
import { join } from 'node:path';
import { writeIfChanged } from '../json-files.ts';
import type { ObjectStore } from '../object-store.ts';
import { lineEnded } from '../run-git.ts';

/** A folder in the store with a copy of git's index, which has what is staged and a merge's conflicts. */
export const SAVED_INDEX = 'saved-index';

export function saveIndex(store: ObjectStore): void {
  copyIndexFiles(store.paths.gitDir, store.file(SAVED_INDEX));
}

export function restoreIndex(store: ObjectStore, merges: string[]): void {
  copyIndexFiles(store.file(SAVED_INDEX), store.paths.gitDir);
  if (merges.length > 0) writeIfChanged(join(store.paths.gitDir, 'MERGE_HEAD'), lineEnded(merges));
}

function copyIndexFiles(from: string, to: string): void {
  for (const name of readdirSync(from).filter((each) => /^(?:index|sharedindex\.\w+)$/.test(each))) {
    cpSync(join(from, name), join(to, `${name}.new`), { preserveTimestamps: true });
    renameSync(join(to, `${name}.new`), join(to, name));
  }
}
