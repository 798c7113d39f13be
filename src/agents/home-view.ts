import { createHash } from 'node:crypto';
import { existsSync, lstatSync, mkdirSync, readdirSync, symlinkSync } from 'node:fs';
import { homedir } from 'node:os';
import { join, resolve } from 'node:path';

/** Something in a CLI's own folder that would widen a turn, and that no flag turns off. */
export interface Hidden {
  /** The variable that names the folder, and where the folder is below HOME without it. */
  variable: string;
  folder: string;
  entry: string;
  /** Folders that the CLI would otherwise make in the view, where a terminal could not find them. */
  shared: readonly string[];
}

/**
 * Makes a folder of links to everything in the CLI's folder but that entry, and returns the variable that selects it.
 * Its path stays the same, because a CLI may save it along with a session.
 */
export function viewWithout(hidden: Hidden, env: Record<string, string>, views: string): Record<string, string> {
  const real = resolve(env[hidden.variable] || join(env.HOME ?? homedir(), hidden.folder));
  if (!existsSync(join(real, hidden.entry))) return {};
  const view = join(views, createHash('sha256').update(real).digest('hex').slice(0, 16));
  mkdirSync(view, { recursive: true, mode: 0o700 });
  for (const name of hidden.shared) mkdirSync(join(real, name), { recursive: true });
  for (const name of readdirSync(real)) {
    const isThere = lstatSync(join(view, name), { throwIfNoEntry: false });
    if (name !== hidden.entry && !isThere) symlinkSync(join(real, name), join(view, name));
  }
  return { [hidden.variable]: view };
}
