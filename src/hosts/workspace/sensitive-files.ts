import { existsSync, type Stats } from 'node:fs';
import { lstat, readdir } from 'node:fs/promises';
import { basename, join, relative } from 'node:path';
import { z } from 'zod';
import { realPath } from '../../base/paths.ts';
import type { SensitiveReason } from '../../router/model/file-copies.ts';
import { identityOf } from '../git/file-system.ts';
import { readJson, writeJson } from '../git/json-files.ts';
import { openRecordedRepository, type RepositoryOptions } from '../git/room-repository.ts';
import { bytesOf } from '../git/run-git.ts';
import { isVersionedOrCreated } from '../git/versions/created-files.ts';
import type { RoomFolder } from '../host.ts';
import { roomPath } from '../room-path.ts';
import { isOlderThanFolder } from './output-folder.ts';
import { hasOwnFolder, refuseOwnFile, workingFolder } from './room-folder.ts';
import { IN_GIT, isInGit, type WorkspaceFile, withWorkspaceFile } from './workspace-file.ts';

const SECRET_NAMES = [
  /(?:^|\/)\.env(?:rc|[._-][^/]*)?$|\.env$/i,
  /(?:^|\/)(?:\.(?:npmrc|netrc|pypirc|pgpass|htpasswd|git-credentials)|id_(?:rsa|dsa|ecdsa|ed25519)(?:_sk)?)$/i,
  /(?:^|\/)\.?(?:secrets?|credentials?)(?:\.(?:json|ya?ml|toml|ini|txt))?$/i,
  /\.(?:pem|key|p12|pfx|jks|keystore|kdbx|tfvars|tfstate)$/i,
  /(?:^|\/)\.(?:ssh|aws|gnupg|kube|docker|secrets)\//i,
];
const TEMPLATE = /\.(?:example|sample|template|dist|pub)$/i;
/** How many names to read in a search for secrets, which the first turn waits for, for a copy's original, and for hard links. */
const MAX_SEARCHED = { secrets: 5000, originals: 10_000, links: 200_000 };

/** Says why an approver must agree before a file is posted, if one must. Throws if the file is never posted. */
export async function approvalReason(
  site: RoomFolder,
  file: WorkspaceFile,
  options: RepositoryOptions,
): Promise<SensitiveReason | undefined> {
  const { folder, wanted, real, stats, isOutput } = file;
  refuseOwnFile(real, folder, options);
  const { store } = (await openRecordedRepository(site.room, options)) ?? {};
  const link =
    stats.nlink > 1 &&
    (await findInGit(stats, isOutput ? workingFolder(site, options) : folder, store?.paths.repository.commonDir));
  if (link === 'found') throw new Error(IN_GIT);
  if (link === 'unknown') return 'linked';
  // All that is in a room's own folder was made by that room.
  if (hasOwnFolder(site)) return undefined;
  if ([wanted, real].some((path) => looksSecret(relative(folder, path)))) return 'secret';
  if (isOutput && link) return 'linked';
  // Before it was moved, it may have had a secret's name.
  if (isOutput) return isOlderThanFolder(stats, folder) ? 'ignored' : reasonOfOriginal(site, file, options);
  if (store) {
    if (await isVersionedOrCreated(store, bytesOf(relative(store.paths.top, real)), stats)) return undefined;
    return link ? 'linked' : 'ignored';
  }
  if (readJson(secretsFile(options.home, site.room), z.array(z.string()))?.includes(identityOf(stats))) return 'secret';
  if (existsSync(join(folder, '.git'))) return 'unknown';
  return link ? 'linked' : undefined;
}

/** An agent can copy a file to the output folder unasked, so a whole copy needs the approval that its original would. */
async function reasonOfOriginal(
  site: RoomFolder,
  file: WorkspaceFile,
  options: RepositoryOptions,
): Promise<SensitiveReason | undefined> {
  const folder = workingFolder(site, options);
  const home = realPath(options.home);
  // A short result can equal a ref or a package's file by chance.
  const isSkipped = (path: string): boolean => path === home || ['.git', 'node_modules'].includes(basename(path));
  const { files } = await filesIn([folder], MAX_SEARCHED.originals, isSkipped);
  let copy: Buffer | undefined;
  const sizes = await Promise.all(files.map(async (path) => (await lstat(path).catch(() => undefined))?.size));
  for (const path of files.filter((_, index) => sizes[index] === file.stats.size)) {
    const reason = await withWorkspaceFile(folder, path, async (original) => {
      copy ??= await contentOf(file);
      return (await contentOf(original)).equals(copy) ? approvalReason(site, original, options) : undefined;
    }).catch(() => undefined);
    if (reason) return reason;
  }
  return undefined;
}

/** Leaves the handle's position alone, for the copy that is posted. */
async function contentOf({ handle, stats }: WorkspaceFile): Promise<Buffer> {
  return (await handle.read(Buffer.alloc(stats.size), 0, stats.size, 0)).buffer;
}

/** Records the secret-looking files of a folder that is no repository, so that they are known after a rename. */
export async function recordSecretFiles(home: string, room: string, folder: string): Promise<void> {
  if (existsSync(secretsFile(home, room))) return;
  const { files } = await filesIn([folder], MAX_SEARCHED.secrets);
  const secrets = files.filter((path) => looksSecret(relative(folder, path)));
  const found = await Promise.all(secrets.map((path) => lstat(path).catch(() => undefined)));
  if (found.length > 0) writeJson(secretsFile(home, room), found.map(identityOf));
}

export function looksSecret(path: string): boolean {
  return !TEMPLATE.test(path) && SECRET_NAMES.some((pattern) => pattern.test(path));
}

/** Looks among git's own files for another name of a hard link. */
async function findInGit(stats: Stats, folder: string, gitDir?: string): Promise<'found' | 'absent' | 'unknown'> {
  const { files, whole } = await filesIn(gitDir ? [gitDir, folder] : [folder], MAX_SEARCHED.links);
  for (const path of files) {
    const inOwn = gitDir !== undefined && path.startsWith(`${gitDir}/`);
    if (!inOwn && !/\/\.git(?:\/|$)/i.test(path)) continue;
    const other = await lstat(path).catch(() => undefined);
    if (other?.ino === stats.ino && other.dev === stats.dev && (inOwn || isInGit(folder, path))) return 'found';
  }
  return whole ? 'absent' : 'unknown';
}

/** Lists files, the outermost first and following no link, until there are `max` names. */
async function filesIn(
  roots: string[],
  max: number,
  isSkipped?: (path: string) => boolean,
): Promise<{ files: string[]; whole: boolean }> {
  const [folders, files] = [new Set(roots), [] as string[]];
  for (const folder of folders) {
    if (folders.size + files.length > max) return { files, whole: false };
    for (const entry of await readdir(folder, { withFileTypes: true }).catch(() => [])) {
      const path = join(folder, entry.name);
      if (isSkipped?.(path)) continue;
      if (entry.isDirectory()) folders.add(path);
      else if (entry.isFile()) files.push(path);
    }
  }
  return { files, whole: true };
}

function secretsFile(home: string, room: string): string {
  return join(roomPath(home, room, 'git'), 'secrets.json');
}
