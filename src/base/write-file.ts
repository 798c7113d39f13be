import { renameSync, type WriteFileOptions, writeFileSync } from 'node:fs';

/**
 * Writes a file wholly or not at all. The write-file-atomic package would not do: it takes a short write, as on a full
 * disk, for a whole one, and it swallows a signal that arrives meanwhile.
 */
export function writeFileAtomic(file: string, data: string | Buffer, options?: WriteFileOptions): void {
  writeFileSync(`${file}.new`, data, options);
  renameSync(`${file}.new`, file);
}
