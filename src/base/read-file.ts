import { closeSync, constants, fstatSync, openSync, readFileSync, realpathSync, statSync } from 'node:fs';
import { basename } from 'node:path';
import { contains } from './paths.ts';

const MOST_BYTES = 2_000_000;

/**
 * The text of a regular file that an agent can replace, or nothing. With `within`, a link must lead to a file of the
 * same kind in that folder, as the bot can read what the agent cannot.
 */
export function readRegularFile(path: string, { within }: { within?: string } = {}): string | undefined {
  if (!statSync(path, { throwIfNoEntry: false })?.isFile()) return undefined;
  // Opening a named pipe would otherwise wait for ever.
  const file = openSync(path, constants.O_RDONLY | constants.O_NONBLOCK);
  try {
    const stats = fstatSync(file);
    const real = realpathSync(process.platform === 'linux' ? `/proc/self/fd/${file}` : path);
    const strays = within !== undefined && (!contains(realpathSync(within), real) || endingOf(real) !== endingOf(path));
    if (!stats.isFile() || strays) return undefined;
    if (stats.size > MOST_BYTES) throw new Error(`${path} is over ${MOST_BYTES / 1e6} MB.`);
    return new TextDecoder().decode(readFileSync(file));
  } finally {
    closeSync(file);
  }
}

/** The whole name, where it has no dot. */
function endingOf(path: string): string | undefined {
  return basename(path).split('.').at(-1);
}
