import { existsSync } from 'node:fs';
import { cp, rename } from 'node:fs/promises';
import { join, resolve } from 'node:path';
import { messageOf } from '../../../base/errors.ts';
import { type ApprovedCommit, isWorktreeMissing } from '../../workspace-ops.ts';
import { filtersOf, withoutFilters } from '../filters.ts';
import type { ObjectStore } from '../object-store.ts';
import { remoteVariables } from '../repository.ts';
import { bytesOf, Git, textOf } from '../run-git.ts';
import type { Worktree } from '../worktree.ts';
import { refOf } from '../worktree-registration.ts';
import type { DraftCommit } from './draft-commit.ts';
import { identityOf } from './identity.ts';

/** Commits the draft that was shown to the room's branch, and returns the commit's id. */
export async function commit(store: ObjectStore, worktree: Worktree, shown: ApprovedCommit): Promise<string> {
  const { top, gitDir } = store.paths;
  const ref = refOf(store);
  const git = store.shared.with({ GIT_DIR: gitDir, GIT_WORK_TREE: top }, top);
  const alreadyMade = async (): Promise<string | undefined> => {
    const last = worktree.record.approved?.at(-1);
    const isThis = last && last.draft === (shown.draft ?? shown.version);
    return isThis && (await store.shared.resolve(ref)) === last.commit ? last.commit : undefined;
  };
  let id = await alreadyMade();
  try {
    id ??= await makeCommit(store, worktree, git, shown);
  } catch (error) {
    id = await alreadyMade();
    if (!id) throw isWorktreeMissing(error) ? error : new Error(`Nothing was committed. ${messageOf(error)}`);
  }
  // The commit stands even if this fails, and the next draft recognises a merge that it contains.
  await git.run(['merge', '--quit']).catch(() => {});
  return id;
}

async function makeCommit(store: ObjectStore, worktree: Worktree, git: Git, shown: ApprovedCommit): Promise<string> {
  const { scan, draft, tip } = await worktree.draft();
  if (draft.refusal !== undefined) throw new Error(draft.refusal);
  if (scan.id !== shown.version) throw new Error('The files have changed since that version was shown.');
  if (!draft.id) throw new Error('The branch has all of this already.');
  if (draft.id !== (shown.draft ?? draft.id))
    throw new Error("Git's branch or index has changed since that was shown.");
  const lock = join(store.paths.gitDir, 'index.lock');
  if (existsSync(lock))
    throw new Error(
      `Another git is at work, or has left ${lock} behind. Commit again in a minute, when that is stale.`,
    );

  const text = `${shown.message.replaceAll('\0', '').trim() || 'Changes from a Roomful room'}\n`;
  const id = await writeCommit(store, draft, text);
  await store.publish(id);
  await publishLfs(store, id, draft.parents[0]);
  // The index is updated first, as it can be locked, and nothing is lost if the branch then stays.
  await git.with(withoutFilters(await filtersOf(git))).run(['read-tree', '--reset', id]);
  const approved = [...(worktree.record.approved ?? []), { commit: id, draft: shown.draft ?? shown.version }];
  worktree.updateRecord({ approved });
  await git.run(['update-ref', '-m', 'commit: Roomful', refOf(store), id, tip]);
  await worktree.tip();
  return id;
}

/** Copies the LFS files that this commit points to into the user's repository. The store has those of every draft. */
async function publishLfs(store: ObjectStore, id: string, parent: string): Promise<void> {
  if (!existsSync(store.file('lfs/objects'))) return;
  const patch = await store.own.run(['diff-tree', '-r', '-p', '-U0', '-G^oid sha256:', parent, id, '--']);
  const configured = await store.shared.tryRun(['config', '--path', 'lfs.storage']);
  const storage = resolve(store.paths.repository.commonDir, textOf(configured ?? 'lfs'));
  for (const [, oid = ''] of patch.matchAll(/^\+oid sha256:(\w{64})$/gm)) {
    const path = `objects/${oid.slice(0, 2)}/${oid.slice(2, 4)}/${oid}`;
    const [from, to] = [store.file(`lfs/${path}`), join(storage, path)];
    if (!existsSync(from) || existsSync(to)) continue;
    await cp(from, `${to}.new`);
    await rename(`${to}.new`, to);
  }
}

/** Writes the commit, signed if the host's git signs commits. */
async function writeCommit(store: ObjectStore, { parents, tree }: DraftCommit, text: string): Promise<string> {
  const { env, repository } = store.paths;
  const identity = await identityOf(store.checkout);
  const args = ['-c', 'i18n.commitEncoding=UTF-8', 'commit-tree', ...parents.flatMap((id) => ['-p', id]), tree];
  if ((await store.checkout.tryRun(['config', '--bool', 'commit.gpgSign'])) !== 'true')
    return store.checkout.with(identity).run([...args, '--no-gpg-sign'], bytesOf(text));
  // Nobody can answer a passphrase prompt.
  const variables = remoteVariables({ ...env, GPG_TTY: '', DISPLAY: '', WAYLAND_DISPLAY: '' });
  // From the user's own checkout, where a relative path to a key or a program leads to nothing of the room's.
  const cwd = existsSync(repository.top) ? repository.top : repository.commonDir;
  const git = new Git(cwd, { ...variables, ...store.checkout.env, ...identity, GIT_WORK_TREE: cwd });
  return git.run([...args, '--gpg-sign'], bytesOf(text)).catch((error: unknown) => {
    const fix =
      'Let the key sign with no prompt, as through an agent, or turn `commit.gpgSign` off in that repository.';
    throw new Error(`The host's git signs commits, and could not sign this one. ${fix}\n${messageOf(error)}`);
  });
}
