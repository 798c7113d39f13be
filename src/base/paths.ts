import { existsSync, realpathSync } from 'node:fs';
import { basename, dirname, isAbsolute, join, relative } from 'node:path';

export function contains(folder: string, path: string): boolean {
  const way = relative(folder, path);
  return !/^\.\.(?:[/\\]|$)/.test(way) && !isAbsolute(way);
}

/** A folder that is yet to be made gets the name that it will have. */
export function realPath(path: string): string {
  return existsSync(path) ? realpathSync(path) : join(realPath(dirname(path)), basename(path));
}

/**
 * Why agents must not work in `path`, if it lies below the home folder: a CLI that looks upwards for a `.env` would
 * load the tokens. The rooms' own working folders have an empty one in between.
 */
export function belowHome(home: string, path: string): string | undefined {
  const [top, real] = [realPath(home), realPath(path)];
  if (real === top || !contains(top, real) || /^rooms\/[^/]+\/work(?:\/|$)/.test(relative(top, real))) return undefined;
  return `is inside Roomful's home folder ${home}, whose tokens an agent's CLI could load from there.`;
}
