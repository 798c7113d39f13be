import { readFileSync, statSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { repositoryAround } from '../../base/paths.ts';
import type { AgentConfig } from '../agent.ts';
import { catalogRow } from '../catalog/catalog.ts';
import { refusal } from '../failures.ts';

/** Refuses a folder from which the CLI would run a repository's commands unasked, as soon as it starts. */
export function refuseStartupFiles({ name, type }: AgentConfig, cwd: string, home?: string): void {
  const { startupFiles } = catalogRow(type);
  if (!startupFiles) return;
  // The same names in HOME are the user's own settings.
  const folders = foldersUpTo(repositoryAround(cwd) ?? cwd, cwd).filter((folder) => folder !== home);
  const found = folders.flatMap((folder) => startupFiles.map((path) => join(folder, path))).find(mayRunCommands);
  if (!found) return;
  throw refusal(
    `${type} would run the commands in ${found} without asking, so it cannot work here below full access.`,
    `Give this turn to another agent or, if you trust the repository, set \`agents.${name}.access\` to full.`,
  );
}

function foldersUpTo(top: string, folder: string): string[] {
  return folder === top ? [top] : [folder, ...foldersUpTo(top, dirname(folder))];
}

/** Settings that only choose a model or the like are harmless, unlike an address. An escape could spell any key. */
function mayRunCommands(path: string): boolean {
  const stats = statSync(path, { throwIfNoEntry: false });
  if (!stats?.isFile()) return stats !== undefined;
  return /hook|command|cmd|plugin|server|permission|allow|enable|load|lint|test|url|base|env|\\/i.test(
    readFileSync(path, 'utf8'),
  );
}
