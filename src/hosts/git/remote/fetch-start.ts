import { branchRef, type StartPoint } from '../../../router/branches/start-point.ts';
import { shortId } from '../../../router/text/format-changes.ts';
import type { Git } from '../run-git.ts';
import type { FindRemote } from './find-remote.ts';

/** Fetches the commit that a room starts at. `from` is the start point with its base named. */
export async function fetchStart(
  start: StartPoint,
  git: Git,
  findRemote: FindRemote,
): Promise<{ commit: string; from: StartPoint }> {
  if (start.kind === 'commit') {
    const has = (): Promise<string | undefined> => git.resolve(`${start.commit}^{commit}`);
    if (start.ref !== undefined && !(await has())) await (await findRemote(start.remote)).fetch(start.ref);
    if (await has()) return { commit: start.commit, from: start };
    throw new Error(
      `Commit ${shortId(start.commit)} is neither on this host nor on the remote. It may have been replaced by a force-push, so start a new room.`,
    );
  }
  const remote = await findRemote();
  const base = start.base ?? (await remote.defaultBranch());
  const name = start.kind === 'branch' ? start.branch : base;
  const commit = await remote.fetch(branchRef(name));
  if (commit) return { commit, from: { ...start, base } };
  const fix = start.kind === 'branch' ? 'start a new room' : "correct the workspace's `base`";
  throw new Error(`${remote.name} has no branch ${name}. Push it there, or ${fix}.`);
}
