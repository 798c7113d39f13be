import { join } from 'node:path';
import Database from 'libsql';
import { SetupError } from '../base/errors.ts';

export class HomeInUse extends SetupError {}

/**
 * Takes the home folder's lock, and returns the function that frees it. It is an open SQLite transaction, so the
 * system frees it however the process ends. Keep the function: the lock also goes when it is garbage collected.
 */
export function lockHome(home: string): () => void {
  const db = new Database(join(home, 'lock.db'));
  try {
    db.exec('BEGIN EXCLUSIVE');
  } catch (error) {
    db.close();
    if ((error as { code?: string }).code !== 'SQLITE_BUSY') throw error;
    throw new HomeInUse(
      `Another Roomful is already running on the home folder ${home}. Stop that one, or set ROOMFUL_HOME to another folder.`,
    );
  }
  return () => db.close();
}
