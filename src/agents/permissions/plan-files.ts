import { isAbsolute, relative, sep } from 'node:path';
import { realPath, resolveLinks } from '../../base/paths.ts';

/** Whether a path is a plan in a CLI's own folder: below `folder` it fits `place`, also once its links are followed. */
export function isPlanFile(folder: string | undefined, place: RegExp, path: string): boolean {
  if (!folder || !isAbsolute(path) || path.split(sep).includes('..')) return false;
  try {
    const top = realPath(folder);
    const written = [folder, top].map((each) => relative(each, path)).find((each) => place.test(each));
    return written !== undefined && relative(top, resolveLinks(path).real) === written;
  } catch {
    // A folder on the way is closed.
    return false;
  }
}
