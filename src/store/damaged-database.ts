import { existsSync, readdirSync, statSync } from 'node:fs';
import { join } from 'node:path';
import Database from 'libsql';
import { SetupError } from '../base/errors.ts';
import { count } from '../router/text/format.ts';
import { readOnlyUrl } from './sqlite.ts';

const PAGE_BYTES = 4096;
const SIGNS_OF_DAMAGE = /malformed|not a database|no such table|CHECK constraint/;

const READS =
  "(SELECT min(rowid) FROM entries) IS NULL OR (SELECT max(rowid) FROM entries) AND (SELECT max(key) FROM entries) > ''";
const HAS_RECORDS = 'EXISTS (SELECT 1 FROM entries)';
const IS_WHOLE = `(SELECT quick_check FROM pragma_quick_check(1)) = 'ok' AND (${READS})`;

/**
 * Throws if the home folder's database is lost, cut short or overwritten, and changes no file. Call it before any other
 * read: SQLite takes an empty file for a new database, and deletes the `-wal` beside it even to read.
 */
export function refuseDamaged(home: string): void {
  const file = join(home, 'roomful.db');
  const damage = damageOf(home, file);
  if (damage === undefined) return;
  const remains = ['roomful.db', 'roomful.db-wal', 'roomful.db-shm', 'rooms'].filter((name) =>
    existsSync(join(home, name)),
  );
  throw new SetupError(
    `${file} ${damage}. Nothing was changed. Restore the home folder from a backup. Or, to begin with no rooms, ` +
      `move ${remains.join(', ')} out of it, and keep them: they may hold what is left of the rooms.`,
  );
}

function damageOf(home: string, file: string): string | undefined {
  // Checked in reverse order of creation, as another process may be starting for the first time.
  const hasFolders = hasRoomFolders(home);
  const walBytes = sizeOf(`${file}-wal`);
  const bytes = sizeOf(file);
  if (bytes === undefined) {
    if (walBytes !== undefined) return 'is missing, though its -wal file is there';
    return hasFolders ? 'is missing, though rooms/ holds the folders of its rooms' : undefined;
  }
  if (bytes < PAGE_BYTES) return `has been cut to ${count(bytes, 'byte')}`;

  const withoutWal = 'immutable=1';
  const isCut = bytes % PAGE_BYTES !== 0;
  if (!isCut && isTrueOf(file, withoutWal, READS)) {
    const hasLostAll = hasFolders && !walBytes && !isTrueOf(file, withoutWal, HAS_RECORDS);
    return hasLostAll ? 'has no records, though rooms/ holds folders: its -wal file is lost or empty' : undefined;
  }
  // By itself the file is also torn while pages are copied to it from the -wal, and after a crash in the middle of that.
  if ((walBytes || sizeOf(`${file}-wal`)) && isWholeWithWal(file)) return undefined;
  return isCut
    ? `has been cut in the middle of a page, to ${bytes} bytes`
    : 'is cut short or overwritten, or is not a database of Roomful';
}

/** Whether the home has a bot's room folders. A worker has folders too, and no database. */
function hasRoomFolders(home: string): boolean {
  const rooms = join(home, 'rooms');
  if (!existsSync(rooms) || existsSync(join(home, 'worker-lock.db'))) return false;
  return readdirSync(rooms, { withFileTypes: true }).some((entry) => entry.isDirectory());
}

/** Checks the file with its `-wal`, without writing a `-shm` as readers do. With no `-shm`, nobody needs a lock. */
function isWholeWithWal(file: string): boolean {
  return existsSync(`${file}-shm`)
    ? isTrueOf(file, 'readonly_shm=1', IS_WHOLE)
    : isTrueOf(file, 'vfs=unix-none', IS_WHOLE, 'PRAGMA locking_mode = EXCLUSIVE;');
}

/** Evaluates an SQL condition, as a constraint, because a prepared statement would keep the file open after `close`. */
function isTrueOf(file: string, parameter: string, condition: string, setUp = ''): boolean {
  const db = new Database(`${readOnlyUrl(file)}&${parameter}`);
  try {
    db.exec(`${setUp} PRAGMA busy_timeout = 5000; PRAGMA temp_store = MEMORY;
      CREATE TEMP TABLE answer (yes CHECK (yes IS TRUE)); INSERT INTO answer SELECT ${condition}`);
    return true;
  } catch (error) {
    if (error instanceof Error && SIGNS_OF_DAMAGE.test(error.message)) return false;
    throw error;
  } finally {
    db.close();
  }
}

function sizeOf(path: string): number | undefined {
  return statSync(path, { throwIfNoEntry: false })?.size;
}
