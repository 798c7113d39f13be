import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import type { ObjectStore } from './object-store.ts';

/** What git can be in the middle of, by the file that says so. The first match counts. */
const OPERATIONS = [
  ['rebase-merge', 'rebase'],
  ['rebase-apply/applying', 'am'],
  ['rebase-apply', 'rebase'],
  ['CHERRY_PICK_HEAD', 'cherry-pick'],
  ['REVERT_HEAD', 'revert'],
  ['sequencer', 'cherry-pick'],
  ['BISECT_LOG', 'bisect'],
  ['MERGE_HEAD', 'merge'],
] as const;

type GitOperation = (typeof OPERATIONS)[number][1];

/** Finds the merge, rebase or other operation that the room's checkout is in the middle of. */
export async function unfinishedOperation({
  paths: { gitDir, repository },
  checkout,
}: ObjectStore): Promise<GitOperation | undefined> {
  // Two of these are refs, which a reftable repository does not keep as files.
  const reftable = existsSync(join(repository.commonDir, 'reftable'));
  for (const [name, operation] of OPERATIONS) {
    if (existsSync(join(gitDir, name)) || (reftable && name.endsWith('_HEAD') && (await checkout.resolve(name))))
      return operation;
  }
  return undefined;
}

export function mergeHeads({ paths: { gitDir } }: ObjectStore): string[] {
  const file = join(gitDir, 'MERGE_HEAD');
  return existsSync(file) ? (readFileSync(file, 'utf8').match(/^[0-9a-f]{40,64}$/gm) ?? []) : [];
}

export function howToFinish(store: ObjectStore, operation: GitOperation): string {
  const commands = operation === 'bisect' ? '`git bisect reset`' : `\`git ${operation} --continue\` or \`--abort\``;
  return howToRun(store, commands);
}

/** Tells people to run git commands themselves, since a sandboxed agent cannot change git's own folder. */
export function howToRun({ paths }: ObjectStore, commands: string): string {
  return `Run ${commands} in \`${paths.top}\` on the host, or have an agent with full access do it.`;
}
