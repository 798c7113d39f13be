import { existsSync, lstatSync, readlinkSync, realpathSync, statSync } from 'node:fs';
import { homedir } from 'node:os';
import { basename, dirname, isAbsolute, join, relative, resolve } from 'node:path';

/** Whether `path` is `folder` or lies below it. Links are not followed. */
export function contains(folder: string, path: string): boolean {
  const fromFolder = relative(folder, path);
  return !/^\.\.(?:\/|$)/.test(fromFolder) && !isAbsolute(fromFolder);
}

/** The folders from `top` down to `folder`, the outermost first. */
export function foldersDown(top: string, folder: string): string[] {
  return folder === top || !contains(top, folder) ? [top] : [...foldersDown(top, dirname(folder)), folder];
}

export function isFolder(path: string): boolean {
  try {
    return statSync(path).isDirectory();
  } catch {
    return false;
  }
}

export function isExistingFile(path: string): boolean {
  return existsSync(path) && statSync(path).isFile();
}

/** The nearest folder at or above `folder` that has a `.git`. */
export function repositoryAround(folder: string): string | undefined {
  if (existsSync(join(folder, '.git'))) return folder;
  return dirname(folder) === folder ? undefined : repositoryAround(dirname(folder));
}

export function userHome(env: NodeJS.ProcessEnv): string {
  return env.HOME || homedir();
}

/** Resolves a path that no shell has expanded, and that may so start with `~`. */
export function absolutePath(path: string, env: NodeJS.ProcessEnv): string {
  return resolve(path.replace(/^~(?=\/|$)/, () => userHome(env)));
}

/**
 * Why agents must not work in `path`, if it lies below the home folder: a CLI that looks upwards for a `.env` would
 * load the tokens. The rooms' own working folders have an empty `.env` in between.
 */
export function insideHomeProblem(home: string, path: string): string | undefined {
  const [top, real] = [realPath(home), realPath(path)];
  if (real === top || !contains(top, real) || /^rooms\/[^/]+\/work(?:\/|$)/.test(relative(top, real))) return undefined;
  return `is inside Roomful's home folder ${home}, whose tokens an agent's CLI could load from there.`;
}

/** Like `realpathSync`, but the path need not exist. A link that leads nowhere stays, so its target is never made. */
export function realPath(path: string): string {
  const full = resolve(path);
  return existsSync(full) ? resolveLinks(full).real : join(realPath(dirname(full)), basename(full));
}

const MAX_LINKS = 40;

/** Follows every link, also to a missing target. Returns where `path` leads, and each link on the way. */
export function resolveLinks(path: string): { real: string; links: string[] } {
  const links: string[] = [];
  // Most paths have no link, and one call shows that.
  if (existsSync(path) && realpathSync.native(path) === path) return { real: path, links };
  const follow = (written: string): string => {
    if (dirname(written) === written) return written;
    const step = join(follow(dirname(written)), basename(written));
    const target = links.length < MAX_LINKS && linkTarget(step);
    if (!target) return step;
    links.push(step);
    // Not `resolve`, which would drop `link/..` before that link is followed.
    return follow(isAbsolute(target) ? target : `${dirname(step)}/${target}`);
  };
  return { real: follow(path), links };
}

function linkTarget(path: string): string | undefined {
  try {
    return lstatSync(path, { throwIfNoEntry: false })?.isSymbolicLink() ? readlinkSync(path) : undefined;
  } catch {
    // The path lies below a file, or in a folder that this account may not enter.
    return undefined;
  }
}
