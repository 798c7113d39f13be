import { closeSync, constants, fstatSync, openSync, readFileSync, realpathSync, statSync } from 'node:fs';
import { basename } from 'node:path';
import { contains } from './paths.ts';

const MAX_BYTES = 2_000_000;

/**
 * Reads a regular file that an agent can replace, if it exists. With `within`, a link must lead to a file with the same
 * extension in that folder, as the bot can read what the agent cannot.
 */
export function readRegularFile(path: string, { within }: { within?: string } = {}): string | undefined {
  if (!statSync(path, { throwIfNoEntry: false })?.isFile()) return undefined;
  // Opening a named pipe would otherwise wait for ever.
  const file = openSync(path, constants.O_RDONLY | constants.O_NONBLOCK);
  try {
    const stats = fstatSync(file);
    const real = realpathSync(process.platform === 'linux' ? `/proc/self/fd/${file}` : path);
    const escapes =
      within !== undefined && (!contains(realpathSync(within), real) || extensionOf(real) !== extensionOf(path));
    if (!stats.isFile() || escapes) return undefined;
    if (stats.size > MAX_BYTES) throw new Error(`${path} is over ${MAX_BYTES / 1e6} MB.`);
    return new TextDecoder().decode(readFileSync(file));
  } finally {
    closeSync(file);
  }
}

/** A name with no dot counts as its own extension. */
function extensionOf(path: string): string | undefined {
  return basename(path).split('.').at(-1);
}
