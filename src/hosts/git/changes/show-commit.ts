import { MAX_TEXT_BYTES, type ReviewPatch } from '../../workspace-ops.ts';
import type { ObjectStore } from '../object-store.ts';
import { type Git, textOf } from '../run-git.ts';
import { patchOf } from './patches.ts';

const MESSAGES = { most: 100, characters: 20_000 };

/** Returns the messages and the patch of the commit or range that a review's target starts with. */
export async function showCommit(store: ObjectStore, target: string): Promise<ReviewPatch> {
  const git = store.checkout;
  const { from, to } = await rangeOf(git, target);
  const short = (commit: string): Promise<string> => git.run(['rev-parse', '--short', commit]);
  const commits = from ? [`--max-count=${MESSAGES.most + 1}`, `${from}..${to}`] : ['--max-count=1', to];
  const log = await git.run(['rev-list', '--encoding=UTF-8', '--format=Author: %an%n%n%B%x00', ...commits, '--']);
  const all = textOf(log).split('\0').slice(0, -1);
  const messages = all.slice(0, MESSAGES.most).join('');
  const whole = all.length <= MESSAGES.most && messages.length <= MESSAGES.characters;
  const note = whole ? '' : '\n(The messages are cut here. `git log` has the rest.)\n';
  const base = from ? await git.tryRun(['merge-base', from, to]) : await git.resolve(`${to}^`);
  const { text, cut } = await patchOf(store, [{ from: base ?? from ?? (await store.emptyTree()), to }], MAX_TEXT_BYTES);
  const id = from ? `${await short(from)}..${await short(to)}` : await short(to);
  return { id, patch: `${messages.slice(0, MESSAGES.characters)}${note}\n${text.toString()}`, cut };
}

async function rangeOf(git: Git, target: string): Promise<{ from?: string; to: string }> {
  const word = (target.trim().split(/\s/)[0] ?? '').replace(/^`|`?[,:;.]?$/g, '');
  // Other spellings search messages or read the index.
  const commit = async (name: string): Promise<string | undefined> =>
    /^[\p{L}\p{N}_@][\p{L}\p{N}_@./~^+-]*$/u.test(name) ? git.resolve(`${name}^{commit}`) : undefined;
  const [first = '', second] = word.split(/\.{2,3}/);
  const [from, to] = [await commit(first), second === undefined ? undefined : await commit(second || 'HEAD')];
  if (from && second === undefined) return { to: from };
  if (from && to) return { from, to };
  // Showing HEAD in place of a mistyped commit would have the wrong code reviewed.
  if (from || (second && to) || /^(?=.*\d)(?=.*[a-f])[0-9a-f]{7,64}$|^HEAD[~^]/.test(word)) {
    throw new Error(`There is no commit or range "${word}" in this repository.`);
  }
  const head = await commit('HEAD');
  if (!head) throw new Error('This repository has no commit yet.');
  return { to: head };
}
