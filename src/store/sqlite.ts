import { renameSync, rmSync, writeFileSync } from 'node:fs';
import { pathToFileURL } from 'node:url';
import type { KeyvStoreAdapter, StoredData } from 'keyv';
import Database from 'libsql';

const SET_UP = `
  PRAGMA synchronous = FULL;
  PRAGMA secure_delete = ON;
  CREATE TABLE IF NOT EXISTS entries (key TEXT PRIMARY KEY, value TEXT NOT NULL);
`;

const BUSY_MS = 5000;
const PURGE_RETRY_MS = 1000;
/** VACUUM blocks the whole bot, so the next one waits this many times as long as the last one took. */
const VACUUM_PAUSE = 50;

interface Row {
  key: string;
  value: string;
}

/** A Keyv store in one SQLite file. A write is on disk when it returns. */
export class SqliteStore implements KeyvStoreAdapter {
  readonly opts = { dialect: 'sqlite' };
  readonly #db: Database.Database;
  readonly #select: Database.Statement<[string]>;
  readonly #selectMany: Database.Statement<[string]>;
  readonly #upsert: Database.Statement<[string, string]>;
  readonly #delete: Database.Statement<[string]>;
  #purging: NodeJS.Timeout | undefined;
  #nextVacuum = 0;

  /** With `readOnly`, the store sees the file as it was at its first read, so close it soon. */
  constructor(file: string, { readOnly = false } = {}) {
    this.#db = new Database(readOnly ? readOnlyUrl(file) : file);
    this.#db.exec(`PRAGMA busy_timeout = ${BUSY_MS}`);
    this.#db.exec(readOnly ? 'BEGIN' : SET_UP);
    this.#select = this.#db.prepare('SELECT value FROM entries WHERE key = ?');
    this.#selectMany = this.#db.prepare(
      'SELECT keys.key AS at, entries.value FROM json_each(?) AS keys CROSS JOIN entries ON entries.key = keys.value',
    );
    this.#upsert = this.#db.prepare(
      'INSERT INTO entries VALUES (?, ?) ON CONFLICT DO UPDATE SET value = excluded.value',
    );
    this.#delete = this.#db.prepare('DELETE FROM entries WHERE key = ?');
  }

  /** Lets others read while this store writes. That changes a restored file, so call it once the format is known. */
  enableWal(): void {
    this.#db.exec('PRAGMA journal_mode = WAL');
    this.#continuePurge();
  }

  /**
   * Clears deleted text out of both files. `secure_delete` does not: the WAL keeps earlier pages, and a page that was
   * rearranged keeps stale copies of its records. What cannot be done now is done soon, or at the next start.
   */
  purge(): void {
    this.#db.exec('PRAGMA user_version = 1');
    this.#continuePurge();
  }

  async get<Value>(key: string): Promise<StoredData<Value> | undefined> {
    return (this.#select.get(checkedKey(key)) as { value: StoredData<Value> } | undefined)?.value;
  }

  // Without this, Keyv would turn a failed read into a missing value.
  async getMany<Value>(keys: string[]): Promise<(StoredData<Value | undefined> | undefined)[]> {
    const rows = this.#selectMany.all(JSON.stringify(keys.map(checkedKey))) as {
      at: number;
      value: StoredData<Value>;
    }[];
    const values = new Map(rows.map(({ at, value }) => [at, value]));
    return keys.map((_, at) => values.get(at));
  }

  async set(key: string, value: string): Promise<void> {
    this.#upsert.run(checkedKey(key), value);
  }

  async delete(key: string): Promise<boolean> {
    return this.#delete.run(checkedKey(key)).changes > 0;
  }

  /** Yields every record, a few at a time. */
  *pages(): Generator<Row[]> {
    const after = this.#db.prepare('SELECT key, value FROM entries WHERE key > ? ORDER BY key LIMIT 200');
    for (let page = after.all('') as Row[]; page.length > 0; page = after.all(page.at(-1)?.key ?? '') as Row[])
      yield page;
  }

  async clear(): Promise<void> {
    this.#db.exec('DELETE FROM entries');
  }

  async disconnect(): Promise<void> {
    clearTimeout(this.#purging);
    // Prepared statements keep the connection alive, and with it a reader's hold on the file.
    if (this.#db.inTransaction) this.#db.exec('ROLLBACK');
    this.#db.close();
  }

  /** Keyv subscribes to errors, but this store throws them. */
  on(): this {
    return this;
  }

  #continuePurge(): void {
    clearTimeout(this.#purging);
    // Waiting for a reader would block the whole bot.
    this.#db.exec('PRAGMA busy_timeout = 0');
    const steps = [() => this.#vacuumIfDue(), () => this.#pragma('wal_checkpoint(TRUNCATE)').busy === 0];
    const done = steps.map(succeeds).every(Boolean);
    this.#db.exec(`PRAGMA busy_timeout = ${BUSY_MS}`);
    if (!done) this.#purging = setTimeout(() => this.#continuePurge(), PURGE_RETRY_MS).unref();
  }

  /** Runs VACUUM if it is due, and returns false if it has to wait. `user_version` keeps it due across a restart. */
  #vacuumIfDue(): boolean {
    if (this.#pragma('user_version').user_version === 0) return true;
    const start = performance.now();
    if (start < this.#nextVacuum) return false;
    try {
      this.#db.exec('VACUUM; PRAGMA user_version = 0');
    } finally {
      this.#nextVacuum = start + (performance.now() - start) * VACUUM_PAUSE;
    }
    return true;
  }

  #pragma(name: string): Record<string, unknown> {
    return this.#db.prepare(`PRAGMA ${name}`).all()[0] as Record<string, unknown>;
  }
}

/** Creates the database, naming it last so that a killed start leaves none that looks damaged. Hold the home's lock. */
export function createDatabase(file: string): void {
  const temporary = `${file}.new`;
  rmSync(`${temporary}-journal`, { force: true });
  writeFileSync(temporary, '', { mode: 0o600 });
  const db = new Database(temporary);
  try {
    db.exec(SET_UP);
  } finally {
    db.close();
  }
  renameSync(temporary, file);
}

/** Writes the database as it is at one moment to a new file, even while a bot writes it. */
export function copyDatabase(file: string, copy: string): void {
  const db = new Database(readOnlyUrl(file));
  try {
    db.exec(`PRAGMA busy_timeout = ${BUSY_MS}`);
    db.prepare('VACUUM INTO ?').run([copy]);
  } finally {
    db.close();
  }
}

/** Runs a step, and swallows an error from a full or failing disk, which the rooms' own writes report. */
function succeeds(step: () => boolean): boolean {
  try {
    return step();
  } catch {
    return false;
  }
}

/** A URL that opens a file read-only. libsql accepts a `readonly` option and ignores it. */
export function readOnlyUrl(file: string): string {
  return `${pathToFileURL(file).href}?mode=ro`;
}

/** Refuses a key with a NUL, where libsql would cut it and so make two keys one. */
function checkedKey(key: string): string {
  if (key.includes('\0')) throw new Error('A storage key cannot contain a NUL character');
  return key;
}
