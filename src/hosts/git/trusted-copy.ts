import { existsSync, lstatSync, mkdirSync, readFileSync, realpathSync, renameSync, rmSync, symlinkSync } from 'node:fs';
import { readlink } from 'node:fs/promises';
import { isAbsolute, join, posix } from 'node:path';
import { z } from 'zod';
import { refusal } from '../../agents/failures.ts';
import { SETUP_PATHS, type TrustedCopy } from '../../agents/trust/trusted-copy.ts';
import { messageOf } from '../../base/errors.ts';
import { Lanes } from '../../base/lanes.ts';
import { contains, resolveLinks } from '../../base/paths.ts';
import { roomPath } from '../room-path.ts';
import { diskPath, removeFolder } from './file-system.ts';
import { readJson, writeJson } from './json-files.ts';
import { LINK, type ObjectStore } from './object-store.ts';
import { openRecordedRepository, type RepositoryOptions } from './room-repository.ts';
import { bytesOf, nulEnded, textOf } from './run-git.ts';

const lanes = new Lanes();

/**
 * Writes out the commit that a room started from, once. People approve commits, so it holds nothing that an agent has
 * just written, in this room or another. Undefined if the room has no commit, or an untrusted one.
 */
export function trustedCopy(room: string, options: RepositoryOptions): Promise<TrustedCopy | undefined> {
  return lanes.run(room, async () => {
    const { store, worktree } = (await openRecordedRepository(room, options)) ?? {};
    if (!store || store.paths.scope !== '' || worktree?.record.from?.untrusted) return undefined;
    const commit = worktree?.record.start ?? (await firstHead(store));
    if (!commit) return undefined;
    const top = join(roomPath(store.paths.home, room, 'trusted'), commit);
    try {
      if (!existsSync(top)) await writeOut(store, commit, top);
    } catch (error) {
      const message = `The repository's set-up could not be read from its commit. ${messageOf(error)}`;
      throw refusal(message, "Mend that on the host, or remove the workspace's `trust`.");
    }
    const folder = join(top, store.paths.repository.prefix).replace(/\/$/, '');
    return { commit, top, folder, roomTop: store.paths.top };
  });
}

const pin = z.object({ top: z.string(), commit: z.string() });

/** In place, the checkout's commit when the room first needed it. It is forgotten with the copy, as git may drop it. */
async function firstHead(store: ObjectStore): Promise<string | undefined> {
  const file = join(roomPath(store.paths.home, store.paths.room, 'trusted'), 'head.json');
  const { top } = store.paths;
  const known = readJson(file, pin);
  if (known?.top === top) return known.commit;
  const commit = await store.checkout.resolve('HEAD^{commit}');
  if (commit) writeJson(file, { top, commit });
  return commit;
}

async function writeOut(store: ObjectStore, commit: string, top: string): Promise<void> {
  const draft = `${top}.new`;
  const index = store.file('trusted-index');
  await removeFolder(draft);
  for (const stale of [index, `${index}.lock`]) rmSync(stale, { force: true });
  mkdirSync(draft, { recursive: true, mode: 0o700 });
  const git = store.own.with({ GIT_INDEX_FILE: index, GIT_WORK_TREE: draft }, draft);
  await git.run(['read-tree', '--no-sparse-checkout', commit]);
  const entries = (await git.list(['ls-files', '-z', '--stage'])).map((line) => ({
    isLink: line.startsWith(LINK),
    path: line.slice(line.indexOf('\t') + 1),
  }));
  const folders = [...new Set(['', store.paths.repository.prefix])];
  const setup = entries.filter(({ path }) => path.split('/').some((part) => SETUP_PATHS.includes(part)));
  const checkOut = (files: { path: string }[]): Promise<string> =>
    git.run(['checkout-index', '-f', '-z', '--stdin'], nulEnded(files.map(({ path }) => path)));
  await checkOut(setup);
  // A command or a link can lead to any file, and a script to any other. Without them, the set-up is all that is read.
  const needsAll = setup.some(({ isLink }) => isLink) || setup.some(({ path }) => namesCommand(draft, path));
  const wanted = needsAll ? entries : setup;
  if (needsAll) await checkOut(wanted);
  rmSync(index);
  await removeLinksOut(
    draft,
    wanted.flatMap(({ isLink, path }) => (isLink ? path : [])),
  );
  // A script looks for its packages beside itself.
  for (const folder of folders) {
    const link = join(draft, folder, 'node_modules');
    mkdirSync(join(draft, folder), { recursive: true });
    if (!existsSync(link)) symlinkSync(join(store.paths.top, folder, 'node_modules'), link);
  }
  renameSync(draft, top);
}

/** Whether a file has a hook or a server. In Markdown, those are in the front matter. */
function namesCommand(top: string, path: string): boolean {
  const file = diskPath(top, path);
  if (!/\.(?:json|toml|md)$/.test(path) || !lstatSync(file, { throwIfNoEntry: false })?.isFile()) return false;
  return (path.endsWith('.md') ? /^hooks:/m : /\b(?:command|headersHelper|config_file)["']?\s*[:=]/).test(
    readFileSync(file, 'utf8'),
  );
}

/** The bot reads the copy outside the sandbox, and a link could also lead back to what agents write. */
async function removeLinksOut(top: string, links: string[]): Promise<void> {
  const leaving: string[] = [];
  for (const link of links) {
    const target = await readlink(diskPath(top, link), 'latin1');
    const path = join(top, textOf(link));
    const climbsOut = isAbsolute(target) || posix.join(posix.dirname(link), target).startsWith('..');
    if (climbsOut || bytesOf(textOf(link)) !== link || !existsSync(path) || !staysIn(top, path)) leaving.push(link);
  }
  for (const link of leaving) rmSync(diskPath(top, link));
}

function staysIn(top: string, path: string): boolean {
  return [realpathSync.native(path), ...resolveLinks(path).links].every((step) => contains(top, step));
}
