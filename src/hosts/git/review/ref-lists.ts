import { commandError, remoteProblem } from '../remote/failures.ts';
import type { Remote } from '../remote/remote.ts';
import { type Git, textOf } from '../run-git.ts';

/** Object ids by the full name of their ref. */
export type Refs = Map<string, string>;

export async function localRefs(git: Git): Promise<Refs> {
  const format = '--format=%(objectname)%09%(refname)';
  return parseRefs(textOf(await git.run(['for-each-ref', format, 'refs/heads', 'refs/tags', 'refs/remotes'])));
}

/** The branches and tags that a remote has now, or the error that says why it does not tell. */
export async function remoteRefs(remote: Remote): Promise<Refs | Error> {
  const result = await remote.run(['ls-remote', '--heads', '--tags', '--refs', '--', remote.name]);
  if (result.passed) return parseRefs(result.output);
  const what = [`The branches of ${remote.name} could not be read.`, remoteProblem(remote.name, result), 'Git'];
  return commandError(what.filter(Boolean).join(' '), result);
}

/** The names of the refs under a prefix, without it. */
export function namesUnder(refs: Refs, prefix: string): string[] {
  return [...refs.keys()].filter((ref) => ref.startsWith(prefix)).map((ref) => ref.slice(prefix.length));
}

function parseRefs(listed: string): Refs {
  return new Map(Array.from(listed.matchAll(/^([\da-f]{40,64})\t(refs\/.+)$/gm), ([, id = '', ref = '']) => [ref, id]));
}
