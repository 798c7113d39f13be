import { createHash } from 'node:crypto';
import { existsSync, lstatSync, readdirSync, readFileSync, rmSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { writeIfChanged } from './json-files.ts';

// An agent can make a repository of a folder that has none. Its config could then make the bot's own git run a command,
// so a note is kept while a confined process can write there, and stays if a repository has appeared meanwhile.

const writers = new Map<string, number>();

/** Call the result when the process has ended. */
export function markAgentWritable(home: string, folder: string): () => void {
  const note = noteOf(home, folder);
  writeIfChanged(note, folder);
  writers.set(note, (writers.get(note) ?? 0) + 1);
  return () => {
    writers.set(note, (writers.get(note) ?? 1) - 1);
    if (writers.get(note) !== 0) return;
    writers.delete(note);
    if (!hasGit(folder)) rmSync(note, { force: true });
  };
}

/** Drops the notes that a crash has left of folders that are still plain. */
export function removeStaleMarkers(home: string): void {
  const folder = join(home, NOTES);
  for (const name of existsSync(folder) ? readdirSync(folder) : []) {
    const note = join(folder, name);
    if (!writers.has(note) && !hasGit(readFileSync(note, 'utf8'))) rmSync(note);
  }
}

export function hasTrustedRepository(home: string, folder: string): boolean {
  return hasGit(folder) && !existsSync(noteOf(home, folder));
}

export class UntrustedRepository extends Error {}

/** Throws if the repository that git would find from this folder may be an agent's. */
export function refuseUntrustedRepository(home: string, folder: string): void {
  if (hasTrustedRepository(home, folder) || dirname(folder) === folder) return;
  if (!hasGit(folder)) return refuseUntrustedRepository(home, dirname(folder));
  throw new UntrustedRepository(
    `\`${folder}/.git\` appeared while an agent could write there, and its config can run commands. If you trust it, delete \`${noteOf(home, folder)}\` on the host.`,
  );
}

const NOTES = 'plain-folders';

function noteOf(home: string, folder: string): string {
  return join(home, NOTES, createHash('sha256').update(folder).digest('hex').slice(0, 16));
}

function hasGit(folder: string): boolean {
  return lstatSync(join(folder, '.git'), { throwIfNoEntry: false }) !== undefined;
}
