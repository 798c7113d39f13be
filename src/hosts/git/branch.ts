import { bytesOf, type Git, nulEnded } from './git.ts';
import { isOmitted } from './limits.ts';
import { filtersOf, withoutFilters } from './repository.ts';
import { ABSENT, type Look, type Versions } from './versions.ts';

export function branchOf(room: string): string {
  return `roomful/${room}`;
}

/** The files as `setup` left them. Whatever differs from this is the room's change. */
export async function baseOf(versions: Versions): Promise<string> {
  const base = await versions.shared.resolve(`${versions.refs}/base`);
  if (!base) throw new Error(`The refs under ${versions.refs} have been deleted, so the room's changes are not known.`);
  return base;
}

export async function treeOf({ shared }: Versions, commit: string): Promise<string> {
  return shared.run(['rev-parse', `${commit}^{tree}`]);
}

/** The tip of the room's branch, and the tree that a commit of this version would have. */
export async function stage(
  versions: Versions,
  start: string,
  { version, omitted }: Look,
): Promise<{ git: Git; tip: string; tree: string }> {
  const { top, room } = versions.place;
  const filters = await filtersOf(versions.checkout);
  const git = versions.checkout.with(withoutFilters(filters));
  const tip = await git.resolve('HEAD');
  if (!tip || (await git.ask(['symbolic-ref', '--quiet', 'HEAD'])) !== `refs/heads/${branchOf(room)}`) {
    throw new Error(`The worktree is no longer on ${branchOf(room)}. Switch ${top} back to that branch first.`);
  }
  const changed = await versions.differences([await baseOf(versions), version]);
  // A file that an agent committed and then put back is no change, and yet the branch must follow.
  const committed = await versions.differences([await treeOf(versions, start), await treeOf(versions, tip)]);
  const gone = new Set(changed.flatMap(({ path, to }) => (to.mode === ABSENT ? [path] : [])));
  // What such a file holds now is in no version, so nobody has been shown it.
  const unseen = new Set(omitted);
  const hidden = changed.find(({ path }) => unseen.has(path));
  if (hidden) throw new Error(`${versions.nameOf(hidden.path)} is too large or unreadable. Commit by hand in ${top}.`);
  const seen = committed.filter(({ path }) => !isOmitted(unseen, path));
  const paths = new Set([...changed, ...seen].flatMap(({ path }) => (gone.has(path) ? [] : [path])));

  const spare = await versions.spareIndex(git, tip);
  if (filters.length > 0) {
    const answers = await spare.run(['check-attr', '-z', '--stdin', 'filter'], nulEnded(paths));
    for (const [, path = '', filter = ''] of answers.matchAll(/([^\0]+)\0filter\0([^\0]*)\0/g)) {
      if (!filters.map(bytesOf).includes(filter)) continue;
      throw new Error(
        `${versions.nameOf(path)} goes through git's "${filter}" filter, which Roomful does not run. Commit by hand in ${top}.`,
      );
    }
  }
  await spare.run(['update-index', '--force-remove', '-z', '--stdin'], nulEnded(gone));
  // From the files and not from the version, so that the repository's line-ending rules apply.
  await spare.run(['update-index', '--add', '--remove', '--replace', '-z', '--stdin'], nulEnded(paths));
  return { git, tip, tree: await spare.run(['write-tree']) };
}

export async function commit(versions: Versions, start: string, version: string, message: string): Promise<string> {
  const refuseIfMoved = async (): Promise<Look> => {
    const look = await versions.take();
    if (look.version === version) return look;
    throw new Error('Nothing was committed, because the files have changed since that version was shown.');
  };
  const { git, tip, tree } = await stage(versions, start, await refuseIfMoved());
  await refuseIfMoved();
  let id = tip;
  if (tree !== (await treeOf(versions, tip))) {
    const text = `${message.replaceAll('\0', '').trim() || 'Changes from a Roomful room'}\n`;
    const args = ['-c', 'i18n.commitEncoding=UTF-8', 'commit-tree', '--no-gpg-sign', '-p', tip, tree];
    id = await (await withIdentity(git)).run(args, bytesOf(text));
    await git.run(['update-ref', '-m', 'commit: Roomful', `refs/heads/${branchOf(versions.place.room)}`, id, tip]);
  } else if (tip === start) throw new Error('There is nothing to commit.');
  await git.run(['reset', '--quiet', id, '--']);
  return id;
}

/** Without one, git would refuse, or make an address up from the machine's name. */
async function withIdentity(git: Git): Promise<Git> {
  const variables: Record<string, string> = {};
  for (const role of ['AUTHOR', 'COMMITTER']) {
    await git.run(['-c', 'user.useConfigOnly=true', 'var', `GIT_${role}_IDENT`]).catch(() => {
      variables[`GIT_${role}_NAME`] = 'Roomful';
      variables[`GIT_${role}_EMAIL`] = 'roomful@localhost';
    });
  }
  return git.with(variables);
}
