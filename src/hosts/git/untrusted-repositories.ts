import { createHash } from 'node:crypto';
import { existsSync, lstatSync, readdirSync, readFileSync, rmSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { writeIfChanged } from './json-files.ts';

// An agent can make a repository of a folder that has none. Its config could then make the bot's own git run a command,
// so a marker file exists while a confined process can write there, and stays if a repository has appeared meanwhile.

const writers = new Map<string, number>();

/** Marks a folder with no repository as writable by an agent. Call the returned function when its process has ended. */
export function markAgentWritable(home: string, folder: string): () => void {
  const marker = markerOf(home, folder);
  writeIfChanged(marker, folder);
  writers.set(marker, (writers.get(marker) ?? 0) + 1);
  return () => {
    writers.set(marker, (writers.get(marker) ?? 1) - 1);
    if (writers.get(marker) !== 0) return;
    writers.delete(marker);
    if (!hasGit(folder)) rmSync(marker, { force: true });
  };
}

/** Removes the markers that a crash has left, for folders that still have no repository. */
export function removeStaleMarkers(home: string): void {
  const folder = join(home, MARKERS);
  for (const name of existsSync(folder) ? readdirSync(folder) : []) {
    const marker = join(folder, name);
    if (!writers.has(marker) && !hasGit(readFileSync(marker, 'utf8'))) rmSync(marker);
  }
}

export function hasTrustedRepository(home: string, folder: string): boolean {
  return hasGit(folder) && !existsSync(markerOf(home, folder));
}

export class UntrustedRepository extends Error {}

/** Throws if the repository that git would find from this folder may be an agent's. */
export function refuseUntrustedRepository(home: string, folder: string): void {
  if (hasTrustedRepository(home, folder) || dirname(folder) === folder) return;
  if (!hasGit(folder)) return refuseUntrustedRepository(home, dirname(folder));
  throw new UntrustedRepository(
    `\`${folder}/.git\` appeared while an agent could write there, and its config can run commands. If you trust it, delete \`${markerOf(home, folder)}\` on the host.`,
  );
}

const MARKERS = 'plain-folders';

function markerOf(home: string, folder: string): string {
  return join(home, MARKERS, createHash('sha256').update(folder).digest('hex').slice(0, 16));
}

function hasGit(folder: string): boolean {
  return lstatSync(join(folder, '.git'), { throwIfNoEntry: false }) !== undefined;
}
