import { existsSync, mkdirSync, writeFileSync } from 'node:fs';
import { cp, mkdtemp } from 'node:fs/promises';
import { join } from 'node:path';
import type { DraftCommit } from '../changes/draft-commit.ts';
import { identityOf } from '../changes/identity.ts';
import { removeFolder } from '../file-system.ts';
import type { ObjectStore } from '../object-store.ts';
import { lineEnded, textOf } from '../run-git.ts';
import { refOf } from '../worktree-registration.ts';

/**
 * Makes a throwaway git folder in which the draft is staged, and returns its path. Hooks stage and stash, and must not
 * do so in the user's repository. Once a hook has run, the bot never runs git on this folder again.
 */
export async function stagedRepository(store: ObjectStore, { tree, parents }: DraftCommit): Promise<string> {
  const { commonDir } = store.paths.repository;
  const parent = store.file('staged');
  await removeFolder(parent);
  mkdirSync(parent, { mode: 0o700 });
  // A new name each time, as a hook that was stopped may still be cleaning up.
  const folder = await mkdtemp(join(parent, 'git-'));
  const [head, ...merged] = parents;
  const ref = refOf(store);
  const { GIT_AUTHOR_NAME: name, GIT_AUTHOR_EMAIL: email } = await identityOf(store.checkout);
  const lfs = await store.shared.tryRun(['config', 'filter.lfs.process']);
  const format = await store.shared.run(['rev-parse', '--show-object-format']);
  const config = [
    `[core]\nrepositoryFormatVersion = 1\n[extensions]\nobjectFormat = ${format}`,
    `[include]\npath = ${JSON.stringify(join(commonDir, 'config'))}`,
    '[core]\nbare = false\nfsmonitor = false\nsparseCheckout = false\n[gc]\nauto = 0\n[commit]\ngpgSign = false',
    `[user]\nname = ${JSON.stringify(name)}\nemail = ${JSON.stringify(email)}`,
    lfs === undefined ? [] : `[filter "lfs"]\nprocess = ${JSON.stringify(textOf(lfs))}\n[lfs]\nstorage = lfs`,
  ];
  const files = {
    HEAD: [`ref: ${ref}`],
    [ref]: [head],
    // Hooks compare with the base, as in `--since origin/main` or `git diff main`.
    'packed-refs': (await store.shared.lines(['for-each-ref', REF_FORMAT, ...REFS])).map(textOf),
    'objects/info/alternates': [store.file('private/objects'), join(commonDir, 'objects')],
    config: config.flat(),
    ...(merged.length > 0 && { MERGE_HEAD: merged, MERGE_MSG: ['Merge'], MERGE_MODE: [] }),
  };
  for (const [path, lines] of Object.entries(files)) {
    mkdirSync(join(folder, path, '..'), { recursive: true });
    writeFileSync(join(folder, path), lineEnded(lines));
  }
  for (const path of ['info/exclude', 'info/attributes', 'shallow'])
    if (existsSync(join(commonDir, path))) await cp(join(commonDir, path), join(folder, path), { dereference: true });
  await store.own.with({ GIT_INDEX_FILE: join(folder, 'index') }).run(['read-tree', '--no-sparse-checkout', tree]);
  return folder;
}

const REFS = ['refs/heads', 'refs/remotes', 'refs/tags'];
const REF_FORMAT = '--format=%(objectname) %(refname)';
