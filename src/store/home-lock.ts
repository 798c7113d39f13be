import { existsSync } from 'node:fs';
import { join } from 'node:path';
import Database from 'libsql';
import { SetupError } from '../base/errors.ts';

/** Another bot holds the home folder. A command may ask that bot to give way, or talk to it. */
export class HomeInUse extends SetupError {}

/**
 * Takes the home folder's lock, and returns the function that frees it. The lock is an open SQLite transaction, so the
 * system frees it however the process ends. Keep the function: the lock also goes when it is garbage collected. A
 * worker holds a second lock, by which a command knows that no bot is about to answer.
 */
export function lockHome(home: string, as?: 'worker'): () => void {
  const workers = join(home, 'worker-lock.db');
  const lock = open(join(home, 'lock.db'), 'BEGIN EXCLUSIVE');
  if (lock) {
    const second = as && open(workers, 'PRAGMA busy_timeout = 1000; BEGIN EXCLUSIVE');
    return () => {
      second?.close();
      lock.close();
    };
  }
  if (isHeld(workers))
    throw new SetupError(
      `A worker is running on the home folder ${home}. A bot, or another worker, needs a ROOMFUL_HOME of its own.`,
    );
  throw new HomeInUse(
    `Another Roomful is already running on the home folder ${home}. Stop that one, or set ROOMFUL_HOME to another folder.`,
  );
}

/** Whether a lock is held. This only reads, so two processes that check at once do not see each other as the holder. */
function isHeld(file: string): boolean {
  if (!existsSync(file)) return false;
  const db = open(file, 'PRAGMA schema_version');
  db?.close();
  return db === undefined;
}

/** Opens a database and runs a statement. Returns undefined if a lock is in the way. */
function open(file: string, statement: string): Database.Database | undefined {
  const db = new Database(file);
  try {
    db.exec(statement);
    return db;
  } catch (error) {
    db.close();
    if ((error as { code?: string }).code !== 'SQLITE_BUSY') throw error;
    return undefined;
  }
}
