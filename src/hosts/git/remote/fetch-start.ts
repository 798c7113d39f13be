import { branchRef, type StartPoint } from '../../../router/branches/start-point.ts';
import { shortId } from '../../../router/text/format-changes.ts';
import type { Git } from '../run-git.ts';
import type { FindRemote } from './find-remote.ts';
import type { Remote } from './remote.ts';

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
  const problem = start.kind === 'branch' && (await whyNotPushedTo(remote, start.branch, start.base));
  if (problem) throw new Error(problem);
  const base = start.base ?? (await remote.defaultBranch());
  const name = start.kind === 'branch' ? start.branch : base;
  const commit = await remote.fetch(branchRef(name));
  if (commit) return { commit, from: { ...start, base } };
  const fix = start.kind === 'branch' ? 'start a new room' : "correct the workspace's `base`";
  throw new Error(`${remote.name} has no branch ${name}. Push it there, or ${fix}.`);
}

/** Says why a room cannot work on a branch, if it cannot. */
export async function branchProblem(remote: Remote, branch: string, base?: string): Promise<string | undefined> {
  if (await remote.hasBranch(branch)) return whyNotPushedTo(remote, branch, base);
  const prefix = `${remote.name}/`;
  const fix = branch.startsWith(prefix) ? `Leave out \`${prefix}\`.` : 'Check the name, or push the branch first.';
  return `${remote.name} has no branch ${branch}. ${fix}`;
}

/** A push to the base or the default branch would be a merge that nobody has reviewed. */
export async function whyNotPushedTo(remote: Remote, branch: string, base?: string): Promise<string | undefined> {
  if (branch !== base && branch !== (await remote.defaultBranch())) return undefined;
  const what = branch === base ? 'the base' : `the default branch of ${remote.name}`;
  return `${branch} is ${what}, and Roomful never pushes straight to that. Open a room without \`branch=\` or \`pr=\`, which gets a branch of its own. It starts from ${branch} if that is the workspace's \`base\`.`;
}
