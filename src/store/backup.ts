import { chmod, copyFile, mkdir, open, readdir, readlink, rename, symlink } from 'node:fs/promises';
import { join } from 'node:path';
import { copyDatabase } from './sqlite.ts';

/**
 * Copies a home folder's rooms into an empty folder, even while a bot writes them. The database is read first, so every
 * file that it names exists by then. It is renamed last, so a backup that has a database is whole.
 */
export async function backUp(home: string, folder: string): Promise<void> {
  const partial = join(folder, 'roomful.db.partial');
  copyDatabase(join(home, 'roomful.db'), partial);
  await chmod(partial, 0o600);
  await copyFolder(Buffer.from(join(home, 'rooms')), Buffer.from(join(folder, 'rooms')), 0).catch(ignoreMissing);
  const file = await open(partial);
  await file.sync().finally(() => file.close());
  await rename(partial, join(folder, 'roomful.db'));
}

/** Copies a folder. Unlike `fs.cp`, this skips sockets, pipes and files deleted meanwhile. A name may be any bytes. */
async function copyFolder(from: Buffer, to: Buffer, depth: number): Promise<void> {
  const entries = await readdir(from, { withFileTypes: true, encoding: 'latin1' });
  await mkdir(to, { mode: 0o700 });
  for (const entry of entries) {
    // A room's private homes hold caches, and copies of the CLIs' settings with their keys.
    if (depth === 1 && /^homes?$/.test(entry.name)) continue;
    const name = Buffer.from(`/${entry.name}`, 'latin1');
    const [source, copy] = [Buffer.concat([from, name]), Buffer.concat([to, name])];
    const copyLink = async (): Promise<void> => symlink(await readlink(source, 'buffer'), copy);
    if (entry.isDirectory()) await copyFolder(source, copy, depth + 1).catch(ignoreMissing);
    else if (entry.isFile()) await copyFile(source, copy).catch(ignoreMissing);
    else if (entry.isSymbolicLink()) await copyLink().catch(ignoreMissing);
  }
}

function ignoreMissing(error: NodeJS.ErrnoException): void {
  if (error.code !== 'ENOENT') throw error;
}
