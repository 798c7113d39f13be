import { existsSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { branchRef } from '../../../router/branches/start-point.ts';
import type { ObjectStore } from '../object-store.ts';
import { readRecord, writeRecord } from '../room-record.ts';
import { checkedOutElsewhere, refOf, withWorktreeList } from '../worktree-registration.ts';

/** Gives a folder's branch another name. The store has the old one, and must be opened again. */
export async function renameBranch(store: ObjectStore, name: string): Promise<void> {
  const { home, room, branch: was } = store.paths;
  const record = readRecord(home, room);
  if (!record || was === name) return;
  const elsewhere = await checkedOutElsewhere(store);
  if (elsewhere) throw new Error(`${elsewhere} is on the branch ${was}. Switch it to another branch, and pick again.`);
  const [tip, taken] = [await store.shared.resolve(refOf(store)), await store.shared.resolve(branchRef(name))];
  if (taken && taken !== tip)
    throw new Error(`The repository already has a branch ${name}. Rename or delete it, and pick again.`);
  writeRecord(home, room, { ...record, branch: { name, was } });
  await finishRename(store);
}

/** Tells git of the name in the record. `git branch -m` could not be repeated after a crash. */
export async function finishRename(store: ObjectStore): Promise<void> {
  const { home, room, gitDir, repository } = store.paths;
  const record = readRecord(home, room);
  if (!record?.branch?.was) return;
  const { name, was } = record.branch;
  const [from, to] = [branchRef(was), branchRef(name)];
  await withWorktreeList(store, async () => {
    // Only an earlier try can have left these.
    for (const file of [join(repository.commonDir, from), join(repository.commonDir, to), join(gitDir, 'HEAD')])
      rmSync(`${file}.lock`, { force: true });
    const tip = await store.shared.resolve(from);
    if (tip) await store.shared.run(['update-ref', '-m', 'pick: Roomful', to, tip]);
    const git = store.shared.with({ GIT_DIR: gitDir });
    const isRegistered = ['HEAD', 'commondir'].every((file) => existsSync(join(gitDir, file)));
    if (isRegistered && (await git.tryRun(['symbolic-ref', '--quiet', 'HEAD'])) === from)
      await git.run(['symbolic-ref', 'HEAD', to]);
    if (tip) await store.shared.run(['update-ref', '-d', from, tip]);
  });
  writeRecord(home, room, { ...record, branch: { name } });
}
