import { chmodSync, existsSync, mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { messageOf, SetupError } from '../base/errors.ts';
import { refuseDamaged } from './damaged-database.ts';
import { lockHome } from './home-lock.ts';
import { createDatabase, SqliteStore } from './sqlite.ts';
import { Store } from './store.ts';

/** Makes the home folder and takes its lock. Returns the function that frees it. */
export function claimHome(home: string, as?: 'worker'): () => void {
  try {
    mkdirSync(home, { recursive: true, mode: 0o700 });
    return lockHome(home, as);
  } catch (error) {
    throw cannotOpen(home, error);
  }
}

/** Opens the home folder's store for writing, and holds its lock until the store is closed. */
export async function openStore(home: string): Promise<Store> {
  const file = join(home, 'roomful.db');
  let unlock: (() => void) | undefined;
  try {
    refuseDamaged(home);
    unlock = claimHome(home);
    if (!existsSync(file)) createDatabase(file);
    const sqlite = new SqliteStore(file);
    const store = new Store(sqlite, unlock);
    await store.checkFormat(file);
    sqlite.enableWal();
    await store.writeFormat();
    // Transcripts are private, even in a home folder that someone made readable.
    for (const suffix of ['', '-wal', '-shm']) chmodSync(file + suffix, 0o600);
    return store;
  } catch (error) {
    unlock?.();
    throw cannotOpen(file, error);
  }
}

/** Opens the store read-only and without the lock, even while a bot writes. Undefined if there is no store yet. */
export async function readStore(home: string): Promise<Store | undefined> {
  const file = join(home, 'roomful.db');
  try {
    refuseDamaged(home);
    if (!existsSync(file)) return undefined;
    const store = new Store(new SqliteStore(file, { readOnly: true }));
    await store.checkFormat(file);
    return store;
  } catch (error) {
    if (error instanceof SetupError) throw error;
    throw new SetupError(
      `Cannot read ${file}: ${messageOf(error)}. Run this as the user who runs Roomful, or restore the file from a backup.`,
    );
  }
}

/** A store in memory, which saves nothing. */
export function memoryStore(): Store {
  return new Store(new SqliteStore(':memory:'));
}

function cannotOpen(path: string, error: unknown): SetupError {
  if (error instanceof SetupError) return error;
  return new SetupError(
    `Cannot open ${path}: ${messageOf(error)}. Check that the folder is writable and the disk is not full, restore ` +
      'it from a backup, or set ROOMFUL_HOME to another folder.',
  );
}
