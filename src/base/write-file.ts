import { randomUUID } from 'node:crypto';
import { existsSync, renameSync, rmSync, writeFileSync } from 'node:fs';

/**
 * Writes a file wholly or not at all. The write-file-atomic package would not do: it takes a short write, as on a full
 * disk, for a whole one, and it swallows a signal that arrives meanwhile.
 */
export function writeFileAtomic(
  file: string,
  data: string | Buffer,
  options?: { mode?: number; flush?: boolean },
): void {
  const temporary = `${file}.${randomUUID()}`;
  try {
    // A file that is already there would keep its own mode, and a link would be followed.
    writeFileSync(temporary, data, { ...options, flag: 'wx' });
    renameSync(temporary, file);
  } catch (error) {
    if (existsSync(temporary)) rmSync(temporary);
    throw error;
  }
}
