import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { branchRef, isBranchName } from '../../../router/branches/start-point.ts';
import { splitRange } from '../../../router/targets/parse-target.ts';
import type { ReviewTarget, TargetRequest } from '../../../router/targets/review-target.ts';
import { nameAsCode, nameWords } from '../../../router/targets/target-words.ts';
import type { Remote } from '../remote/remote.ts';
import type { Repository } from '../room-record.ts';
import type { Git } from '../run-git.ts';
import type { Revision, Revisions } from './revisions.ts';

export interface RangeDeps {
  repository: Repository;
  git: Git;
  revisions: Revisions;
  main: Remote | undefined;
  /** The workspace's `base`. */
  base: string | undefined;
}

/** The two ends of a review. A single commit has no `base`, and a first commit no `from` either. */
export interface ReviewRange {
  tip: Revision;
  base?: Revision;
  from?: string;
  range?: ReviewTarget['range'];
}

/** One name, and the steps back from it, as in `HEAD~2`. */
interface End {
  revision: Revision;
  steps: string;
}

const DEPTHS = [100, 2000];
const USUAL_BASES = ['main', 'master'];

/** Turns a request into commits, or names the part of it that does not exist. */
export async function findRange(request: TargetRequest, deps: RangeDeps): Promise<ReviewRange | { missing: string }> {
  const { revisions } = deps;
  const whole = (revision: Revision): End => ({ revision, steps: '' });
  if (request.kind === 'pull') {
    const tip = await revisions.pull(request.number, request.branch);
    const base = await revisions.base(request.base);
    if (!base) throw new Error(`The base of ${tip.name}, ${nameWords(request.base)}, no longer exists.`);
    return measure(whole(tip), whole(base), deps);
  }
  if (request.kind === 'branch') {
    const tip = (await revisions.pushedBranch(request.name)) ?? (await revisions.branch(request.name));
    return tip ? measure(whole(tip), whole(await baseOf(tip, deps)), deps) : { missing: request.name };
  }
  const { from, to } = splitRange(request.name);
  const tip = await findEnd(to, revisions);
  const base = from === undefined ? undefined : await findEnd(from, revisions);
  if (typeof tip === 'string') return { missing: tip };
  if (typeof base === 'string') return { missing: base };
  const isBranch = tip.steps === '' && tip.revision.branch !== undefined;
  return measure(tip, base ?? (isBranch ? whole(await baseOf(tip.revision, deps)) : undefined), deps);
}

/** Gives the name back if it does not exist. */
async function findEnd(typed: string, revisions: Revisions): Promise<End | string> {
  const [, name = typed, steps = ''] = /^([^~^]+)((?:[~^]\d{0,6}){1,20})$/.exec(typed) ?? [];
  const revision = await revisions.find(name);
  return revision ? { revision, steps } : name;
}

async function baseOf(tip: Revision, { revisions, base: configured }: RangeDeps): Promise<Revision> {
  const named = configured ?? (await revisions.defaultBranch());
  // A branch that is itself checked out has left some other.
  const guesses = [...[revisions.current ?? []].flat().filter((name) => name !== tip.branch), ...USUAL_BASES];
  for (const name of named === undefined ? guesses : [named]) {
    const base = await revisions.base(name);
    if (base) return base;
  }
  if (configured !== undefined)
    throw new Error(`There is no branch ${nameAsCode(configured)}. Correct the workspace's \`base\`.`);
  const example = nameAsCode(`BASE..${tip.name}`);
  throw new Error(`It is not known which branch ${nameWords(tip.name)} left. Name that one, as in ${example}.`);
}

async function measure(tip: End, base: End | undefined, deps: RangeDeps): Promise<ReviewRange> {
  for (const depth of [...DEPTHS, undefined]) {
    const cut = shallowCommits(deps.repository);
    const found = await measureIfWhole(tip, base, deps.git, cut);
    if (found) return found;
    if (depth === undefined || !(await deepen([tip, base ?? []].flat(), depth, deps))) break;
  }
  throw new Error(
    `${deps.repository.top} is a shallow clone, which lacks the history of ${nameWords(nameOf(tip))}. Run \`git fetch --unshallow\` there.`,
  );
}

/** Undefined if a shallow clone ends at `cut`, before all that is needed. */
async function measureIfWhole(
  tipEnd: End,
  baseEnd: End | undefined,
  git: Git,
  cut: Set<string>,
): Promise<ReviewRange | undefined> {
  const tip = await walk(tipEnd, git, cut);
  if (!tip) return undefined;
  // In a shallow clone, the oldest commit looks as if it had added every file.
  if (!baseEnd) return cut.has(tip.commit) ? undefined : { tip, from: await git.resolve(`${tip.commit}^`) };
  const base = await walk(baseEnd, git, cut);
  const from = base && (await git.tryRun(['merge-base', base.commit, tip.commit]));
  if (!base || (!from && cut.size > 0)) return undefined;
  if (!from) throw new Error(`${nameWords(tip.name)} and ${nameWords(base.name)} have no commit in common.`);
  const commits = await git.lines(['rev-list', `${base.commit}..${tip.commit}`, '--']);
  if (commits.some((commit) => cut.has(commit))) return undefined;
  if (commits.length === 0) throw new Error(emptyRangeWords(tip, base));
  return { tip, base, from, range: { from, base: base.name, commits: commits.length } };
}

async function walk(end: End, git: Git, cut: Set<string>): Promise<Revision | undefined> {
  const { revision, steps } = end;
  if (steps === '') return revision;
  const commit = await git.resolve(`${revision.commit}${steps}`);
  if (commit) return { name: nameOf(end), commit, source: revision.source, note: revision.note };
  if (cut.size > 0) return undefined;
  throw new Error(`There is no commit ${nameAsCode(nameOf(end))}: the history does not go back that way.`);
}

/** Fetches more history. Returns false if no ref of a remote leads to it. */
async function deepen(ends: End[], depth: number, { revisions, main }: RangeDeps): Promise<boolean> {
  if (!main) return false;
  const own = ends.flatMap(({ revision: { source } }) => (source?.remote === main.name ? source.ref : []));
  const others = own.length < ends.length ? [revisions.current, await revisions.defaultBranch()] : [];
  const branches = others.flatMap((name) => (name !== undefined && isBranchName(name) ? branchRef(name) : []));
  let fetched = false;
  for (const ref of new Set([...own, ...branches])) if (await main.fetch(ref, [`--deepen=${depth}`])) fetched = true;
  return fetched;
}

function shallowCommits({ commonDir }: Repository): Set<string> {
  const file = join(commonDir, 'shallow');
  return new Set(existsSync(file) ? readFileSync(file, 'utf8').split('\n').filter(Boolean) : []);
}

function nameOf({ revision, steps }: End): string {
  return `${revision.name}${steps}`;
}

function emptyRangeWords(tip: Revision, base: Revision): string {
  const { name } = tip;
  const isBase = tip.branch !== undefined && tip.branch === base.branch;
  const why = isBase ? 'is the base itself' : `has no commit that ${nameWords(base.name)} lacks`;
  const fix = /[\s~^]/.test(name)
    ? ''
    : ` For its last commit, write ${nameAsCode(`${name}~0`)}, and for its last three, ${nameAsCode(`${name}~3..${name}`)}.`;
  return `There is nothing to review: ${nameWords(name)} ${why}.${fix}`;
}
