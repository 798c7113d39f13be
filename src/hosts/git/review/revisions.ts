import { branchRef, isBranchName, pullRef } from '../../../router/branches/start-point.ts';
import { isHash } from '../../../router/targets/parse-target.ts';
import { nameAsCode, nameWords } from '../../../router/targets/target-words.ts';
import { count } from '../../../router/text/format.ts';
import type { Remote } from '../remote/remote.ts';
import { type Git, textOf } from '../run-git.ts';
import { localRefs, namesUnder, type Refs, remoteRefs } from './ref-lists.ts';

/** A name that was found, with its commit on this host. */
export interface Revision {
  /** The name to show, which says whose copy of a branch was taken. */
  name: string;
  commit: string;
  branch?: string;
  /** Where another host can fetch the commit. */
  source?: { remote: string; ref: string };
  note?: string;
}

export interface RevisionsDeps {
  git: Git;
  /** All the repository's remotes, and the one on which a plain name is looked up. */
  remotes: Remote[];
  main: Remote | undefined;
  /** The workspace's `base`. */
  base: string | undefined;
  /** The room works in the checkout itself, whose branch it cannot swap for the remote's. */
  inPlace: boolean;
}

/** Looks names up in a repository and on its remotes, and fetches what is newer. No typed name reaches a command line. */
export class Revisions {
  /** The branch that the host has checked out. */
  readonly current: string | undefined;
  readonly #deps: RevisionsDeps;
  readonly #local: Refs;
  readonly #listed = new Map<Remote, Refs | Error>();
  #defaultBranch: Promise<string | undefined> | undefined;

  private constructor(deps: RevisionsDeps, local: Refs, current: string | undefined) {
    this.#deps = deps;
    this.#local = local;
    this.current = current;
  }

  static async open(deps: RevisionsDeps): Promise<Revisions> {
    const head = await deps.git.tryRun(['symbolic-ref', '--quiet', 'HEAD']);
    return new Revisions(deps, await localRefs(deps.git), head && textOf(head).replace(/^refs\/heads\//, ''));
  }

  /** Why the workspace's remote could not be asked, if it was tried. */
  get unreachable(): Error | undefined {
    const listed = this.#deps.main && this.#listed.get(this.#deps.main);
    return listed instanceof Error ? listed : undefined;
  }

  /** Every name that can be typed, as far as the remotes were asked. */
  names(): string[] {
    const { remotes, main } = this.#deps;
    const own = [...namesUnder(this.#local, 'refs/heads/'), ...namesUnder(this.#local, 'refs/tags/')];
    const theirs = remotes.flatMap((remote) => {
      const listed = this.#listed.get(remote);
      const branches =
        listed instanceof Map ? namesUnder(listed, 'refs/heads/') : namesUnder(this.#local, trackingRef(remote, ''));
      const tags = listed instanceof Map ? namesUnder(listed, 'refs/tags/') : [];
      return [...branches.map((name) => `${remote.name}/${name}`), ...(remote === main ? tags : [])];
    });
    return [...own, ...theirs].filter((name) => !/(?:^|\/)(?:roomful\/[\da-f]{10}|HEAD)$/.test(name));
  }

  /** Finds a branch, a tag, a commit's id or `HEAD`. */
  async find(name: string): Promise<Revision | undefined> {
    if (name === 'HEAD' || name === '@') return this.#head();
    const [, kind, rest = name] = /^(?:refs\/)?(heads|tags|remotes)\/(.+)$/.exec(name) ?? [];
    if (kind === 'tags') return this.#tag(rest);
    if (kind !== undefined) return kind === 'heads' ? this.branch(rest) : this.#remoteBranch(rest);
    const known = isHash(name) ? await this.#commit(name) : undefined;
    if (known && !this.#local.has(branchRef(name))) return known;
    const [branch, tag] = [await this.branch(name), await this.#tag(name)];
    if (branch && tag) {
      const choices = `${nameAsCode(`heads/${name}`)} or ${nameAsCode(`tags/${name}`)}`;
      throw new Error(`${nameAsCode(name)} is both a branch and a tag. Write ${choices}.`);
    }
    return branch ?? tag ?? (isHash(name) ? this.#unfetchedCommit(name) : undefined);
  }

  /** The host's branch, unless that is missing or only lags behind the remote's. */
  async branch(name: string): Promise<Revision | undefined> {
    const { git, main, inPlace } = this.#deps;
    const commit = this.#local.get(branchRef(name));
    if (!commit) return (await this.#remoteBranch(name)) ?? this.pushedBranch(name);
    const own = { name, commit, branch: name };
    const theirs = main && (await this.#list(main)) instanceof Map ? await this.#fetched(main, name) : undefined;
    if (!theirs || theirs.commit === commit) return { ...own, source: theirs?.source };
    const counts = await git.run(['rev-list', '--left-right', '--count', `${commit}...${theirs.commit}`, '--']);
    const [ahead = 0, behind = 0] = counts.split('\t').map(Number);
    if (ahead === 0 && !(inPlace && name === this.current)) return theirs;
    const note = `${nameWords(theirs.name)} has ${count(behind, 'commit')} that the host's ${nameWords(name)} lacks.`;
    return { ...own, source: theirs.source, ...(behind > 0 && { note }) };
  }

  /** The branch as the workspace's remote has it. */
  async pushedBranch(name: string): Promise<Revision | undefined> {
    const { main } = this.#deps;
    return main && this.#fetched(main, name, name);
  }

  /** A branch that work is merged into: the remote's, or the last that was seen of it, or else the host's. */
  async base(name: string): Promise<Revision | undefined> {
    const { main } = this.#deps;
    const isUp = main !== undefined && (await this.#list(main)) instanceof Map;
    const theirs = isUp ? await this.pushedBranch(name) : undefined;
    const lastSeen = main && !isUp ? this.#local.get(trackingRef(main, name)) : undefined;
    const commit = lastSeen ?? this.#local.get(branchRef(name));
    return theirs ?? (commit === undefined ? undefined : { name, commit, branch: name });
  }

  async defaultBranch(): Promise<string | undefined> {
    const { git, main } = this.#deps;
    if (!main) return undefined;
    const isUp = (await this.#list(main)) instanceof Map;
    if (isUp) return (this.#defaultBranch ??= main.defaultBranch().catch(() => undefined));
    const ref = await git.tryRun(['symbolic-ref', '--quiet', trackingRef(main, 'HEAD')]);
    return ref && textOf(ref).slice(trackingRef(main, '').length);
  }

  /** A pull request's head. Its own branch comes first, as a forge updates the pull request's ref only after a while. */
  async pull(number: number, branch: string | undefined): Promise<Revision> {
    const { main } = this.#deps;
    const name = `pull request #${number}`;
    if (!main) throw new Error(`This repository has no remote to fetch ${name} from. Set the workspace's \`remote\`.`);
    const own = branch === undefined ? undefined : await this.#fetched(main, branch, name);
    if (own) return own;
    const commit = await main.fetch(pullRef(number));
    if (commit) return { name, commit, source: { remote: main.name, ref: pullRef(number) } };
    throw new Error(
      `${main.name} does not have ${name}. Check that the workspace's \`remote\` is its forge's repository.`,
    );
  }

  /** Nobody may be pulling in the host's checkout. While that is on the `base`, it stands for the branch. */
  async #head(): Promise<Revision | undefined> {
    const { base } = this.#deps;
    const head = await this.#commit('HEAD');
    const newest = base !== undefined && base === this.current ? await this.branch(base) : undefined;
    if (!head || !newest || newest.commit === head.commit) return head;
    const note = `The host's checkout lags behind, so HEAD is taken from ${nameWords(newest.name)}.`;
    return { name: 'HEAD', commit: newest.commit, source: newest.source, note };
  }

  /** Finds `REMOTE/BRANCH`. */
  async #remoteBranch(name: string): Promise<Revision | undefined> {
    const remote = this.#deps.remotes.find((each) => name.startsWith(`${each.name}/`));
    if (!remote) return undefined;
    const listed = await this.#list(remote);
    if (listed instanceof Error) throw listed;
    return this.#fetched(remote, name.slice(remote.name.length + 1));
  }

  /** A remote's branch as it is now. A stale copy never stands in for it. */
  async #fetched(remote: Remote, branch: string, name = `${remote.name}/${branch}`): Promise<Revision | undefined> {
    const [listed, ref] = [await this.#list(remote), branchRef(branch)];
    const copy = this.#local.get(trackingRef(remote, branch));
    if (listed instanceof Error && copy !== undefined) throw listed;
    if (listed instanceof Error || !listed.has(ref) || !isBranchName(branch)) return undefined;
    const commit = listed.get(ref) === copy ? copy : await remote.fetch(ref);
    if (!commit) return undefined;
    this.#local.set(trackingRef(remote, branch), commit);
    return { name, commit, branch, source: { remote: remote.name, ref } };
  }

  async #tag(name: string): Promise<Revision | undefined> {
    const { git, main } = this.#deps;
    const [ref, listed] = [`refs/tags/${name}`, main && (await this.#list(main))];
    const isRemote = main !== undefined && listed instanceof Map && listed.has(ref) && isBranchName(name);
    const own = this.#local.get(ref);
    const commit = own ? await git.resolve(`${own}^{commit}`) : isRemote && (await main.fetch(ref));
    return commit ? { name, commit, ...(isRemote && { source: { remote: main.name, ref } }) } : undefined;
  }

  async #commit(name: string): Promise<Revision | undefined> {
    const commit = await this.#deps.git.resolve(`${name}^{commit}`);
    return commit === undefined ? undefined : { name, commit };
  }

  /** A remote cannot be asked for a short id, so all its branches are fetched. */
  async #unfetchedCommit(id: string): Promise<Revision | undefined> {
    const { main } = this.#deps;
    if (!main || this.unreachable) return undefined;
    await main.fetchBranches();
    return this.#commit(id);
  }

  async #list(remote: Remote): Promise<Refs | Error> {
    const listed = this.#listed.get(remote) ?? (await remoteRefs(remote));
    this.#listed.set(remote, listed);
    return listed;
  }
}

function trackingRef({ name }: Remote, branch: string): string {
  return `refs/remotes/${name}/${branch}`;
}
