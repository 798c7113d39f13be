import { spawnSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import { readdirSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import Database from 'libsql';
import { readTranscript } from '../../src/export/transcript.ts';
import { readStore } from '../../src/store/open.ts';

/** A second connection to a home folder's database, to look at it and to spoil it. */
export function database(home: string) {
  const db = new Database(join(home, 'roomful.db'));
  db.exec('PRAGMA busy_timeout = 5000; PRAGMA synchronous = OFF');
  const rows = (sql: string, ...values) => db.prepare(sql).all(...values);
  return {
    keys: (): string[] => rows('SELECT substr(key, 9) AS key FROM entries ORDER BY key').map(({ key }) => key),
    get: (key: string) => rows('SELECT value FROM entries WHERE key = ?', `roomful:${key}`)[0]?.value,
    set: (key: string, text: string) => db.prepare('REPLACE INTO entries VALUES (?, ?)').run(`roomful:${key}`, text),
    /** The pages that hold data. SQLite uses the others again before the file grows. */
    pages: () => rows('SELECT page_count - freelist_count AS n FROM pragma_page_count, pragma_freelist_count')[0].n,

    /** Makes the `n`th write from now fail, and all after it. With `lands`, that one is stored and reported as failed. */
    failFrom(n: number, lands = false) {
      const triggers = ['INSERT', 'UPDATE', 'DELETE'].map((change) => {
        const raise = "SELECT RAISE(FAIL, 'database or disk is full') FROM fuse WHERE remaining";
        // An upsert fires the trigger before an insert even when it updates.
        const before = `CREATE TRIGGER IF NOT EXISTS before_${change} BEFORE ${change} ON entries BEGIN
          UPDATE fuse SET remaining = remaining - 1; ${raise} + lands <= 0; END;`;
        const after = `CREATE TRIGGER IF NOT EXISTS after_${change} AFTER ${change} ON entries BEGIN ${raise} = 0; END;`;
        return change === 'UPDATE' ? after : before + after;
      });
      db.exec(`BEGIN IMMEDIATE; CREATE TABLE IF NOT EXISTS fuse (remaining, lands); DELETE FROM fuse;
        INSERT INTO fuse VALUES (${n}, ${Number(lands)}); ${triggers.join('\n')} COMMIT`);
    },
    /** Makes it fail to overwrite the records whose keys are like `pattern`. */
    refuseUpdates: (pattern: string) =>
      db.exec(`CREATE TRIGGER refuse BEFORE UPDATE ON entries WHEN old.key LIKE 'roomful:${pattern}' BEGIN
        SELECT RAISE(FAIL, 'disk I/O error'); END`),
    allowUpdates: () => db.exec('DROP TRIGGER refuse'),
    hasFailed: () => rows('SELECT remaining FROM fuse')[0].remaining <= 0,
    mend: () => db.exec('DELETE FROM fuse'),
  };
}

/** The transcript of each of the latest rooms, newest first. Throws if one cannot be read. */
export async function transcripts(home: string, most = Infinity) {
  const store = await readStore(home);
  const all = [];
  try {
    for await (const id of store.roomIds()) {
      const transcript = await readTranscript(store.log(id).batches(), (text) => text);
      if (transcript && all.push(transcript) >= most) break;
    }
  } finally {
    await store.close();
  }
  return all;
}

/** An agent that answers at once, for the price of a tiny process. */
export function echoAgent(reply: string) {
  return { type: 'exec', command: ['/bin/echo', reply], access: 'read-only', timeout: '1d' };
}

/** The database's files that have these bytes anywhere in them. Another process reads, as closing a file drops its locks. */
export function filesHolding(home: string, text: string): string[] {
  const { stdout } = spawnSync('grep', ['-lsaF', text, 'roomful.db', 'roomful.db-wal'], {
    cwd: home,
    encoding: 'utf8',
  });
  return stdout.split('\n').filter(Boolean);
}

/** Each path in a home folder, with a digest of the file's bytes. */
export function contents(home: string) {
  const paths = readdirSync(home, { recursive: true, encoding: 'utf8' }).sort();
  const digest = (path) => statSync(path).isFile() && createHash('sha256').update(readFileSync(path)).digest('hex');
  return paths.map((path) => [path, digest(join(home, path))]);
}
