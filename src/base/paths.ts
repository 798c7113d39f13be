import { existsSync, lstatSync, readlinkSync, realpathSync } from 'node:fs';
import { homedir } from 'node:os';
import { basename, dirname, isAbsolute, join, relative, resolve } from 'node:path';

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
export function insideHomeProblem(home: string, path: string): string | undefined {
  const [top, real] = [realPath(home), realPath(path)];
  if (real === top || !contains(top, real) || /^rooms\/[^/]+\/work(?:\/|$)/.test(relative(top, real))) return undefined;
  return `is inside Roomful's home folder ${home}, whose tokens an agent's CLI could load from there.`;
}

export function userHome(env: NodeJS.ProcessEnv): string {
  return env.HOME || homedir();
}

const MOST_LINKS = 40;

/** Each link that the system follows to reach `path`, and last the real path, which need not exist. */
export function linkChain(path: string): string[] {
  // Most paths have no link, and one call shows that.
  if (existsSync(path) && realpathSync.native(path) === path) return [path];
  const links: string[] = [];
  const follow = (written: string): string => {
    if (dirname(written) === written) return written;
    const step = join(follow(dirname(written)), basename(written));
    const target = links.length < MOST_LINKS && linkTarget(step);
    if (!target) return step;
    links.push(step);
    return follow(resolve(dirname(step), target));
  };
  const real = follow(path);
  return [...links, real];
}

function linkTarget(path: string): string | undefined {
  try {
    return lstatSync(path, { throwIfNoEntry: false })?.isSymbolicLink() ? readlinkSync(path) : undefined;
  } catch {
    // It lies below a file, or in a folder that this account may not enter.
    return undefined;
  }
}
