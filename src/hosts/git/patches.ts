import { createReadStream, mkdirSync, rmSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { buffer } from 'node:stream/consumers';
import { MAX_FILE_BYTES } from '../../router/chat.ts';
import type { SavedFile } from '../../router/state.ts';
import { roomFolder } from '../files.ts';
import { TEXT_BYTES } from '../work.ts';
import { type Git, textOf } from './git.ts';
import type { Versions } from './versions.ts';

/** A patch that is too large to post has no file. */
export async function patchOf(
  versions: Versions,
  from: string,
  to: string,
): Promise<{ patch: string; file?: SavedFile }> {
  const { home, room } = versions.place;
  const [folder, name] = [roomFolder(home, room, 'sent'), `changes-${from.slice(0, 12)}-${to.slice(0, 12)}.diff`];
  mkdirSync(folder, { recursive: true, mode: 0o700 });
  const patch = await writePatch(versions.own, join(folder, name), [from, to]);
  if (statSync(join(folder, name)).size <= MAX_FILE_BYTES) return { patch, file: { name: 'changes.diff', path: name } };
  rmSync(join(folder, name));
  return { patch };
}

export async function show(versions: Versions, target: string): Promise<{ id: string; patch: string }> {
  const git = versions.checkout;
  const { from, to } = await rangeOf(git, target);
  const short = (commit: string): Promise<string> => git.run(['rev-parse', '--short', commit]);
  const commits = from ? ['--max-count=100', `${from}..${to}`] : ['--max-count=1', to];
  const messages = await git.run(['rev-list', '--encoding=UTF-8', '--format=Author: %an%n%n%B', ...commits, '--']);
  const base = from ? await git.ask(['merge-base', from, to]) : await git.resolve(`${to}^`);
  const old = base ?? from ?? (await git.run(['hash-object', '-t', 'tree', '--stdin']));
  const file = join(versions.place.store, 'shown.diff');
  await versions.open();
  const patch = await writePatch(versions.own, file, [old, to]);
  rmSync(file);
  const id = from ? `${await short(from)}..${await short(to)}` : await short(to);
  return { id, patch: cut(Buffer.from(`${textOf(messages)}\n${patch}`)) };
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

/** Through a file, so that a patch of any size costs no memory. */
async function writePatch(git: Git, file: string, trees: string[]): Promise<string> {
  await git.run(['diff-tree', '-p', '-M', '--no-ext-diff', '--no-textconv', `--output=${file}`, ...trees, '--']);
  return cut(await buffer(createReadStream(file, { end: TEXT_BYTES })));
}

function cut(bytes: Buffer): string {
  const end = bytes.length > TEXT_BYTES ? bytes.lastIndexOf('\n', TEXT_BYTES - 1) + 1 : bytes.length;
  return bytes.toString('utf8', 0, end);
}
