import { lstatSync, mkdirSync, readdirSync, rmdirSync, rmSync, writeFileSync } from 'node:fs';
import { basename } from 'node:path';

const users = new Map<string, number>();

/**
 * A mount needs something to cover. This makes an empty `.git` folder, or an empty file, where an agent must not make
 * its own. The returned function removes it, once no other sandbox needs it.
 */
export function holdPlace(path: string): () => void {
  const isFolder = basename(path) === '.git';
  const found = lstatSync(path, { throwIfNoEntry: false });
  // An empty `.git` is left from a crash.
  if (found && !users.has(path) && !(isFolder && isEmpty(path))) return () => {};
  if (!found && isFolder) mkdirSync(path);
  else if (!found) writeFileSync(path, '', { flag: 'wx', mode: 0o600 });
  users.set(path, (users.get(path) ?? 0) + 1);
  return () => {
    const left = (users.get(path) ?? 1) - 1;
    if (left > 0) return void users.set(path, left);
    users.delete(path);
    if (isEmpty(path)) (isFolder ? rmdirSync : rmSync)(path);
  };
}

export function isEmpty(path: string): boolean {
  const stats = lstatSync(path, { throwIfNoEntry: false });
  return stats?.isDirectory() ? readdirSync(path).length === 0 : stats?.size === 0;
}
