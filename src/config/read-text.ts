import { readFileSync, statSync } from 'node:fs';
import { messageOf, SetupError } from '../base/errors.ts';

export const MAX_CONFIG_BYTES = 256 * 1024;

/** Reads a config, a `.env` or a prompt file. Undefined if there is no such file. */
export function readConfigText(file: string): string | undefined {
  try {
    const stats = statSync(file, { throwIfNoEntry: false });
    if (!stats) return undefined;
    if (stats.isDirectory()) throw new Error('it is a folder, not a file');
    if (stats.size > MAX_CONFIG_BYTES) throw new Error(`it is larger than the limit of ${MAX_CONFIG_BYTES / 1024} KiB`);
    return new TextDecoder('utf-8', { fatal: true }).decode(readFileSync(file));
  } catch (error) {
    const reason = error instanceof TypeError ? 'it is not UTF-8 text. Save it as UTF-8' : messageOf(error);
    throw new SetupError(`Cannot read ${file}: ${reason}.`);
  }
}
