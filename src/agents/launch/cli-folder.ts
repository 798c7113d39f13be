import { copyFileSync, cpSync, existsSync, mkdirSync, readdirSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { basename, dirname, join, resolve } from 'node:path';
import { userHome } from '../../base/paths.ts';
import type { AgentConfig } from '../agent.ts';
import { catalogRow } from '../catalog/catalog.ts';

/** A CLI's own folder, such as ~/.codex. Each seat gets one of its own, so that no history crosses rooms. */
export interface CliFolder {
  /** Below the home folder. */
  path: string;
  /** The variable that names the folder or, with `variableNamesHome`, what the CLI takes for the home folder. */
  variable?: string;
  variableNamesHome?: boolean;
  /** The entries copied for a confined CLI. An unconfined CLI gets links to all but `sessions` and `history`. */
  settings: readonly string[];
  /** What the seat keeps from one process to the next. */
  sessions?: RegExp;
  /** Memory, and what else tells of other conversations. */
  history?: RegExp;
  login: readonly string[];
  /** A login can name a command. Agents can write Roomful's, so outside the sandbox the user's own is used. */
  loginRunsCommands?: boolean;
}

/** A file's text, where a link leads, or the file to copy. */
export type SeatFile = string | { link: string } | { copy: string };

interface FolderOptions {
  /** The user's folder. */
  from: string;
  /** The seat's folder. No agent can replace it, only what is in it. */
  to: string;
  /** The folder with the login, if the CLI may use one. */
  login?: string;
  confined: boolean;
  /** Files that replace the user's entries. */
  files: Record<string, SeatFile>;
}

/** Rebuilds a seat's folder but for its sessions, so that nothing an agent wrote there sets up the next process. */
export function rebuildFolder(folder: CliFolder, { from, to, login, confined, files }: FolderOptions): void {
  mkdirSync(to, { recursive: true, mode: 0o700 });
  for (const name of readdirSync(to)) {
    if (!folder.sessions?.test(name)) rmSync(join(to, name), { recursive: true, force: true });
  }
  for (const [name, file] of Object.entries(files)) {
    mkdirSync(dirname(join(to, name)), { recursive: true });
    if (typeof file === 'string') writeFileSync(join(to, name), file, { mode: 0o600 });
    else if ('copy' in file) copyFileSync(file.copy, join(to, name));
    else symlinkSync(file.link, join(to, name));
  }
  const made = readdirSync(to);
  for (const name of existsSync(from) ? readdirSync(from) : []) {
    const isOwn = made.includes(name) || folder.sessions?.test(name) || folder.history?.test(name);
    if (isOwn || folder.login.includes(name) || !existsSync(join(from, name))) continue;
    if (!confined) symlinkSync(join(from, name), join(to, name));
    else if (folder.settings.includes(name)) {
      cpSync(join(from, name), join(to, name), { recursive: true, dereference: true, filter: existsSync });
    }
  }
  // A link, because a refreshed token must reach every other process with that login.
  for (const name of folder.login) {
    if (login && !made.includes(name) && existsSync(join(login, name))) symlinkSync(join(login, name), join(to, name));
  }
}

export function userFolder(folder: CliFolder, env: Record<string, string>): string {
  const named = folder.variable && env[folder.variable];
  if (named) return resolve(named, folder.variableNamesHome ? folder.path : '');
  const moved = { '.config': env.XDG_CONFIG_HOME, '.local/share': env.XDG_DATA_HOME }[dirname(folder.path)];
  return moved ? join(moved, basename(folder.path)) : join(userHome(env), folder.path);
}

/** The variable that sends a CLI to its folder below `top`. */
export function folderVariable({ variable, variableNamesHome, path }: CliFolder, top: string): Record<string, string> {
  return variable ? { [variable]: variableNamesHome ? top : join(top, path) } : {};
}

/** Where `roomful login` keeps an agent's login. Agents of one type share it, unless `env` names a folder apart. */
export function loginFolder({ name, type, env }: AgentConfig, home: string): string {
  const { command, folders = [] } = catalogRow(type);
  const isApart = !command || folders.some(({ variable }) => variable && env[variable]);
  return join(home, 'logins', isApart ? `${type}.${name}` : type);
}
