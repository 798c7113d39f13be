import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { contains, realPath } from '../../../base/paths.ts';
import type { CommandRunner } from '../../../process/run-command.ts';
import { branchRef, isBranchName, type StartPoint } from '../../../router/branches/start-point.ts';
import type { ReviewTarget, TargetLookup, TargetRequest } from '../../../router/targets/review-target.ts';
import { nameAsCode, nameWords } from '../../../router/targets/target-words.ts';
import { shortId } from '../../../router/text/format-changes.ts';
import type { RoomFolder } from '../../host.ts';
import {
  type HostFolders,
  hasOwnFolder,
  sourceFolder,
  wantsWorktree,
  workspaceOf,
} from '../../workspace/room-folder.ts';
import { filtersOf, withoutFilters } from '../filters.ts';
import { commandError } from '../remote/failures.ts';
import { withForgeLogin } from '../remote/forge-login.ts';
import { Remote, type RemoteGit } from '../remote/remote.ts';
import { findRepository, remoteVariables } from '../repository.ts';
import type { Repository } from '../room-record.ts';
import type { RepositoryOptions } from '../room-repository.ts';
import { Git, GitNotInstalled, gitVariables, SAFE_SETTINGS, textOf } from '../run-git.ts';
import { refuseUntrustedRepository, UntrustedRepository } from '../untrusted-repositories.ts';
import { isSlipFor, nearestNames } from './near-names.ts';
import { findRange, type RangeDeps, type ReviewRange } from './review-range.ts';
import { type Revision, Revisions } from './revisions.ts';

type TargetOptions = HostFolders & Pick<RepositoryOptions, 'env' | 'forgeLogin'>;

interface Lookup extends RangeDeps {
  remoteGit: RemoteGit;
  /** Whether the room gets a worktree. A plain folder's gets one only for a commit that is not checked out. */
  worktree: boolean | 'if-needed';
  /** The workspace's `remote`, which is the only one that Push goes to. */
  pushesTo: string | undefined;
}

/** Someone waits for the room to open, so these are short. */
const TIMEOUTS_MS = { list: 15_000, fetch: 60_000 };
/** Holds the refs of a repository with some 200,000 branches and tags. */
const LIST_CHARACTERS = 16_000_000;
const NO_COMMIT = 'This repository has no commit yet, so there is nothing to review.';

/** Finds what a review is to read, in the workspace's own repository. It fetches, and changes no file or local branch. */
export async function findTarget(
  site: RoomFolder,
  request: TargetRequest,
  options: TargetOptions,
  commands: CommandRunner,
): Promise<TargetLookup> {
  if (hasOwnFolder(site)) return { outcome: 'no-repository', isFile: false };
  const source = sourceFolder(site, options);
  const repository = await usableRepository(source, options);
  const isFile = request.kind === 'name' && namesFile(request.name, [source, repository?.top ?? source]);
  if (!repository) return { outcome: 'no-repository', isFile };

  const lookup = await openLookup(site, repository, options, commands);
  const found = await findRange(request, lookup);
  if (!('missing' in found)) return describe(found, lookup);
  const { missing: name } = found;
  const { revisions } = lookup;
  if (name === 'HEAD') throw new Error(NO_COMMIT);
  // Otherwise "read the tests" would count as a slip for HEAD.
  const meansHead = /^(?:[A-Z]+|[Hh]ead)$/.test(name) && isSlipFor(name, 'HEAD');
  const names = [...(meansHead ? ['HEAD'] : []), ...revisions.names()];
  const isProse = request.kind === 'name' && request.mayBeProse && !names.some((each) => isSlipFor(name, each));
  if (!isFile && !isProse) {
    if (revisions.unreachable)
      throw new Error(`${nameAsCode(name)} is not known on the host. ${revisions.unreachable.message}`);
    return { outcome: 'missing', name, nearest: nearestNames(name, names) };
  }
  const head = await findRange({ kind: 'name', name: 'HEAD' }, lookup);
  if ('missing' in head) throw new Error(NO_COMMIT);
  return describe(head, lookup, true);
}

async function usableRepository(source: string, { home, env }: TargetOptions): Promise<Repository | undefined> {
  try {
    refuseUntrustedRepository(realPath(home), source);
    return await findRepository(source, env);
  } catch (error) {
    // The room works there without git, and says why.
    if (error instanceof GitNotInstalled || error instanceof UntrustedRepository) return undefined;
    throw error;
  }
}

/** Whether a word is a path in one of these folders, with or without a line, as in `src/lock.ts:12`. */
function namesFile(word: string, folders: string[]): boolean {
  const path = word.replace(/(?::\d+(?:[-:]\d+)?|#L\d+)$/, '');
  return folders.some((folder) => contains(folder, join(folder, path)) && existsSync(join(folder, path)));
}

async function openLookup(
  site: RoomFolder,
  repository: Repository,
  options: TargetOptions,
  commands: CommandRunner,
): Promise<Lookup> {
  const { env } = options;
  const { top, gitDir, prefix } = repository;
  const { remote: pushesTo, base } = workspaceOf(site, options) ?? {};
  const git = new Git(top, { ...gitVariables(env), GIT_DIR: gitDir, GIT_WORK_TREE: top });
  const ownGit: RemoteGit = (cwd, args, variables) =>
    commands.run({
      argv: ['git', ...SAFE_SETTINGS, ...args],
      cwd,
      env: { ...remoteVariables(env), ...variables },
      signal: new AbortController().signal,
      ...(args[0] === 'ls-remote'
        ? { timeoutMs: TIMEOUTS_MS.list, rawCharacters: LIST_CHARACTERS }
        : { timeoutMs: TIMEOUTS_MS.fetch }),
    });
  const remoteGit = withForgeLogin(ownGit, env, () => options.forgeLogin?.(site.workspace));
  const known = (await git.lines(['remote'])).map(textOf).filter(isBranchName);
  const mainName = pushesTo ?? (known.length === 1 ? known[0] : known.find((name) => name === 'origin'));
  const remotes = [...new Set([mainName ?? [], known].flat())].map(
    (name) => new Remote(name, repository, remoteGit, env),
  );
  const main = remotes.find(({ name }) => name === mainName);
  const isUncommitted = site.worktree === 'auto' && prefix !== '' && !(await git.resolve(`HEAD:${prefix}`));
  const inPlace = !wantsWorktree(site) || isUncommitted;
  const revisions = await Revisions.open({ git, remotes, main, base, inPlace });
  const worktree = site.folder === undefined ? !inPlace : 'if-needed';
  return { repository, git, revisions, main, base, remoteGit, worktree, pushesTo };
}

async function describe(found: ReviewRange, lookup: Lookup, isFocus = false): Promise<TargetLookup> {
  const { tip, base, range } = found;
  const { git, revisions, main, worktree } = lookup;
  const isCheckedOut = tip.commit === (await git.resolve('HEAD^{commit}'));
  const inPlace = worktree === 'if-needed' ? isCheckedOut : !worktree;
  if (inPlace && !isCheckedOut) throw new Error(await notCheckedOutWords(tip, lookup));
  const changes = await countChanges(found, lookup);
  if (range && changes.files === 0)
    throw new Error(
      `There is nothing to review: ${nameWords(tip.name)} has changed no file since it left ${nameWords(range.base)}.`,
    );
  const uncommitted = inPlace
    ? 'The folder also has uncommitted changes, which are not in the diff.'
    : "Uncommitted changes in the host's checkout are not reviewed.";
  const notes = [
    isFocus && 'The target opens with no branch or commit, so it is taken as the focus.',
    worktree === 'if-needed' && !inPlace && 'The room gets its own worktree, and your checkout stays as it is.',
    tip.note,
    base?.note,
    main && revisions.unreachable && `${nameWords(main.name)} could not be asked, so nothing was fetched.`,
    isCheckedOut && (await hasUncommittedChanges(git)) && uncommitted,
  ].filter((note) => typeof note === 'string');
  const target: ReviewTarget = { name: tip.name, to: tip.commit, ...(range && { range }), changes, notes };
  const isPushed = tip.branch !== undefined && main !== undefined && tip.source?.remote === main.name;
  return {
    outcome: 'found',
    target,
    isFocus,
    ...(isPushed && { branch: tip.branch }),
    ...(!inPlace && { start: await startOf(found, lookup) }),
  };
}

/** Runs with the host's credentials, as a partial clone fetches the files' contents now. */
async function countChanges(
  { from, tip }: ReviewRange,
  { repository, remoteGit }: Lookup,
): Promise<ReviewTarget['changes']> {
  const flags = [
    '-r',
    '-M',
    '--root',
    '--no-commit-id',
    '--shortstat',
    '--no-ext-diff',
    '--no-textconv',
    '--ignore-submodules=none',
  ];
  const args = ['diff-tree', ...flags, ...(from === undefined ? [] : [from]), tip.commit, '--'];
  const result = await remoteGit(repository.top, args, { GIT_DIR: repository.commonDir, LC_ALL: 'C' });
  if (!result.passed) throw commandError(`The changes of ${nameWords(tip.name)} could not be read. Git`, result);
  const figure = (word: string): number => Number(new RegExp(`(\\d+) ${word}`).exec(result.output)?.[1] ?? 0);
  return { files: figure('files? changed'), added: figure('insertion'), removed: figure('deletion') };
}

async function hasUncommittedChanges(git: Git): Promise<boolean> {
  const status = ['status', '--porcelain', '--untracked-files=no', '--ignore-submodules=dirty'];
  return (await git.with(withoutFilters(await filtersOf(git))).run(status)) !== '';
}

async function startOf({ tip, base }: ReviewRange, lookup: Lookup): Promise<StartPoint> {
  const { git, main, pushesTo, repository } = lookup;
  const { commit, branch } = tip;
  if (repository.prefix !== '' && !(await git.resolve(`${commit}:${repository.prefix}`)))
    throw new Error(
      `${nameWords(tip.name)} has no file in ${nameAsCode(repository.prefix)}, which is the workspace's folder.`,
    );
  const source = tip.source ?? (main && (await sourceOf(commit, main, git)));
  const isOwn = pushesTo !== undefined && (tip.source?.remote ?? pushesTo) === pushesTo;
  const pushed = isOwn && branch !== undefined && (await takesFixes(branch, lookup));
  // Rooms' branches vouch for nothing, as one of them may hold a fork's code.
  const vouched = ['--exclude=roomful/*', '--branches', '--tags', 'HEAD'];
  const isKnown =
    (main && source?.remote === main.name) ||
    !(await git.run(['rev-list', '-1', '--ignore-missing', commit, '--not', ...vouched, '--']));
  return {
    kind: 'commit',
    commit,
    ...source,
    ...(pushed && { branch }),
    ...(base?.source && base.branch !== undefined && base.branch !== branch && { base: base.branch }),
    ...(!isKnown && { untrusted: true }),
  };
}

/** Fixes to the base's own commits go to the room's branch, like any other work. */
async function takesFixes(branch: string, { base, revisions }: Lookup): Promise<boolean> {
  return isBranchName(branch) && branch !== base && branch !== (await revisions.defaultBranch());
}

/** A branch of the remote that has the commit, for a worker that lacks it. */
async function sourceOf(commit: string, { name: remote }: Remote, git: Git): Promise<Revision['source']> {
  const prefix = `refs/remotes/${remote}/`;
  const refs = await git.lines(['for-each-ref', '--format=%(refname)', `--contains=${commit}`, prefix]);
  const branch = refs.map((ref) => textOf(ref).slice(prefix.length)).find(isBranchName);
  return branch === undefined ? undefined : { remote, ref: branchRef(branch) };
}

async function notCheckedOutWords(
  { name, commit, branch = '' }: Revision,
  { repository, git }: Lookup,
): Promise<string> {
  const isOwnBranch = /^\w[\w./-]*$/.test(branch) && (await git.resolve(branchRef(branch))) === commit;
  const place = isOwnBranch ? branch : `--detach ${shortId(commit)}`;
  const fix = `Run \`git switch ${place}\` there first, or use a workspace whose rooms get a worktree.`;
  return `This room would work in ${repository.top} itself, which does not have the files of ${nameWords(name)}. ${fix}`;
}
