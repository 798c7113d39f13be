import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Store } from './store.ts';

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

export type Operation = (typeof OPERATIONS)[number][1];

/** The unfinished operation in the room's checkout. */
export async function operationIn({ place: { gitDir, repository }, checkout }: Store): Promise<Operation | undefined> {
  // Two of these are refs, which a reftable repository does not keep as files.
  const reftable = existsSync(join(repository.commonDir, 'reftable'));
  for (const [name, operation] of OPERATIONS) {
    if (existsSync(join(gitDir, name)) || (reftable && name.endsWith('_HEAD') && (await checkout.resolve(name))))
      return operation;
  }
  return undefined;
}

export function mergeHeads({ place: { gitDir } }: Store): string[] {
  const file = join(gitDir, 'MERGE_HEAD');
  return existsSync(file) ? (readFileSync(file, 'utf8').match(/^[0-9a-f]{40,64}$/gm) ?? []) : [];
}

export function wayOut(store: Store, operation: Operation): string {
  const commands = operation === 'bisect' ? '`git bisect reset`' : `\`git ${operation} --continue\` or \`--abort\``;
  return byHand(store, commands);
}

/** In the sandbox, an agent cannot change git's own folder. */
export function byHand({ place }: Store, commands: string): string {
  return `Run ${commands} in \`${place.top}\` on the host, or have an agent with full access do it.`;
}
