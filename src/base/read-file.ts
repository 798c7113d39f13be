import { closeSync, constants, fstatSync, openSync, readFileSync, realpathSync, statSync } from 'node:fs';
import { contains } from './paths.ts';

/**
 * The text of a regular file that an agent can replace, or nothing. With `within`, a link must not lead out of that
 * folder, as the bot can read what the agent cannot.
 */
export function readRegularFile(
  path: string,
  { within, most = 2_000_000 }: { within?: string; most?: number } = {},
): string | undefined {
  if (!statSync(path, { throwIfNoEntry: false })?.isFile()) return undefined;
  // Opening a named pipe would otherwise wait for ever.
  const file = openSync(path, constants.O_RDONLY | constants.O_NONBLOCK);
  try {
    const stats = fstatSync(file);
    const real = realpathSync(process.platform === 'linux' ? `/proc/self/fd/${file}` : path);
    if (!stats.isFile() || (within !== undefined && !contains(realpathSync(within), real))) return undefined;
    if (stats.size > most) throw new Error(`${path} is over ${most / 1e6} MB.`);
    return new TextDecoder().decode(readFileSync(file));
  } finally {
    closeSync(file);
  }
}
