import type { ShownCommits } from '../../../router/targets/review-target.ts';
import { shortId } from '../../../router/text/format-changes.ts';
import { MAX_TEXT_BYTES, type ReviewPatch } from '../../workspace-ops.ts';
import type { ObjectStore } from '../object-store.ts';
import { type Git, textOf } from '../run-git.ts';
import { patchOf } from './patches.ts';

const MESSAGES = { most: 100, characters: 20_000 };

/** Returns the messages and the patch of a commit, or of a range from its merge base. */
export async function showCommit(store: ObjectStore, shown: ShownCommits): Promise<ReviewPatch> {
  const git = store.checkout;
  const [from, to] = [shown.from && (await commitOf(git, shown.from)), await commitOf(git, shown.to)];
  if (shown.checkedOut && (await git.tryRun(['merge-base', '--is-ancestor', to, 'HEAD'])) === undefined)
    throw new Error(
      `The room's folder does not have the files of ${shortId(to)}, which is being reviewed. Check that commit out there, and retry.`,
    );
  const commits = from ? [`--max-count=${MESSAGES.most + 1}`, `${from}..${to}`] : ['--max-count=1', to];
  const log = await git.run(['rev-list', '--encoding=UTF-8', '--format=Author: %an%n%n%B%x00', ...commits, '--']);
  const all = textOf(log).split('\0').slice(0, -1);
  const messages = all.slice(0, MESSAGES.most).join('');
  const whole = all.length <= MESSAGES.most && messages.length <= MESSAGES.characters;
  const note = whole ? '' : '\n(The messages are cut here. `git log` has the rest.)\n';
  const base = from ? await git.tryRun(['merge-base', from, to]) : await git.resolve(`${to}^`);
  const { text, cut } = await patchOf(store, [{ from: base ?? from ?? (await store.emptyTree()), to }], MAX_TEXT_BYTES);
  const short = (commit: string): Promise<string> => git.run(['rev-parse', '--short', commit]);
  const id = from ? `${await short(from)}..${await short(to)}` : await short(to);
  return { id, patch: `${messages.slice(0, MESSAGES.characters)}${note}\n${text.toString()}`, cut };
}

async function commitOf(git: Git, name: string): Promise<string> {
  // Other spellings search messages or read the index.
  const commit = /^[\p{L}\p{N}_@][\p{L}\p{N}_@./~^+-]*$/u.test(name) && (await git.resolve(`${name}^{commit}`));
  if (commit) return commit;
  throw new Error(`There is no commit ${JSON.stringify(name)} in this repository. Fetch it on the host, and retry.`);
}
