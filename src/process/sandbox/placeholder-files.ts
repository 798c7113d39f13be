import { lstatSync, rmSync, writeFileSync } from 'node:fs';

const users = new Map<string, number>();

/**
 * Makes an empty file for a mount to cover, where an agent must not make its own, such as a `.env` beside the config.
 * The returned function removes the file, once no other sandbox needs it.
 */
export function createPlaceholder(path: string): () => void {
  const found = lstatSync(path, { throwIfNoEntry: false });
  if (found && !users.has(path)) return () => {};
  if (!found) writeFileSync(path, '', { flag: 'wx', mode: 0o600 });
  users.set(path, (users.get(path) ?? 0) + 1);
  return () => {
    const left = (users.get(path) ?? 1) - 1;
    if (left > 0) return void users.set(path, left);
    users.delete(path);
    if (lstatSync(path, { throwIfNoEntry: false })?.size === 0) rmSync(path);
  };
}
