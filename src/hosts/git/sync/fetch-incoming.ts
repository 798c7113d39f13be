import type { Incoming } from '../../../router/branches/incoming.ts';
import { branchRef } from '../../../router/branches/start-point.ts';
import type { ObjectStore } from '../object-store.ts';
import type { FindRemote } from '../remote/find-remote.ts';
import { shortName } from '../remote/remote.ts';
import type { Worktree } from '../worktree.ts';

/** Fetches the room's branch, if the remote has it, and then the base. Touches nothing of the room's. */
export async function fetchIncoming(
  store: ObjectStore,
  worktree: Worktree,
  findRemote: FindRemote,
  wanted: { base?: string; withBase: boolean },
): Promise<Incoming[]> {
  const remote = await findRemote();
  const { from } = worktree.record;
  const own = from?.kind === 'commit' && from.fork && from.ref ? from.ref : branchRef(worktree.remoteBranch);
  const sources: { of: Incoming['of']; ref: string }[] = [{ of: 'branch', ref: own }];
  if (wanted.withBase)
    sources.push({ of: 'base', ref: branchRef(wanted.base ?? from?.base ?? (await remote.defaultBranch())) });

  const tip = await worktree.tip();
  const refs = sources.map(({ ref }) => ref);
  const isPartial = await store.shared.tryRun(['config', '--get-regexp', String.raw`^remote\..*\.promisor$`]);
  const incoming: Incoming[] = [];
  for (const { of, ref } of sources) {
    const [name, commit] = [shortName(ref), await remote.fetch(ref)];
    if (!commit && of === 'base')
      throw new Error(`${remote.name} has no branch ${name}. Push it there, or correct the workspace's \`base\`.`);
    if (!commit) continue;
    const ancestor = await remote.mergeBase(tip, commit, refs);
    if (!ancestor) throw new Error(`${name} shares no history with this room's branch, so it cannot be merged.`);
    // Counting lines makes a partial clone download the files that the merge will read.
    for (const side of isPartial ? [commit, tip] : []) await remote.run([...COUNT_LINES, ancestor, side]);
    incoming.push({ of, name, commit });
  }
  return incoming;
}

const COUNT_LINES = ['diff-tree', '-r', '--shortstat', '--no-ext-diff', '--no-textconv'];
