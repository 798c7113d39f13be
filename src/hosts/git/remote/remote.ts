import { randomUUID } from 'node:crypto';
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { Lanes } from '../../../base/lanes.ts';
import { branchRef, isBranchName, isRemoteRef } from '../../../router/branches/start-point.ts';
import type { CheckResult } from '../../../router/model/workspace.ts';
import type { Repository } from '../room-record.ts';
import { checkedId, Git, gitVariables } from '../run-git.ts';
import { commandError, remoteProblem } from './failures.ts';

/** Runs git with the host's credentials, no prompt and a timeout. It can be stopped. */
export type RemoteGit = (cwd: string, args: string[], variables: Record<string, string>) => Promise<CheckResult>;

/** Fetches into a shallow clone take turns, as each locks the list of its oldest commits. */
const shallowFetches = new Lanes();

/** A remote of the user's repository. */
export class Remote {
  readonly name: string;
  readonly #repository: Repository;
  readonly #remoteGit: RemoteGit;
  readonly #local: Git;

  constructor(name: string, repository: Repository, remoteGit: RemoteGit, env: NodeJS.ProcessEnv) {
    this.name = name;
    this.#repository = repository;
    this.#remoteGit = remoteGit;
    this.#local = new Git(repository.commonDir, { ...gitVariables(env), GIT_DIR: repository.commonDir });
  }

  /** Runs git from the user's own checkout, where a relative path in the config leads to nothing of a room's. */
  run(args: string[]): Promise<CheckResult> {
    const { top, commonDir } = this.#repository;
    return this.#remoteGit(existsSync(top) ? top : commonDir, args, { GIT_DIR: commonDir, LC_ALL: 'C' });
  }

  /**
   * Fetches a branch, a tag or a pull request's head by its full name. Returns its commit, or undefined if the remote
   * has no such ref. The only ref that moves is a branch's remote-tracking one.
   */
  async fetch(ref: string, flags: string[] = []): Promise<string | undefined> {
    if (!isRemoteRef(ref)) throw new Error(`${JSON.stringify(ref)} is not the name of a branch, tag or pull request.`);
    const fetchOnce = async (): Promise<string | undefined> => {
      // A ref of its own cannot be locked or moved by another program's fetch.
      const own = `refs/roomful/fetch-${randomUUID()}`;
      try {
        const result = await this.run(['fetch', ...FETCH_FLAGS, ...flags, '--', this.name, `+${ref}:${own}`]);
        if (!result.passed && /couldn't find remote ref/i.test(result.output)) return undefined;
        if (!result.passed) throw this.#error(`Fetching ${shortName(ref)} from ${this.name} failed.`, result);
        const commit = await this.#local.resolve(`${own}^{commit}`);
        if (!commit) throw new Error(`On ${this.name}, ${shortName(ref)} is not a commit that this clone can hold.`);
        await this.#track(ref, commit);
        return commit;
      } finally {
        await this.#local.run(['update-ref', '-d', own]).catch(() => {});
      }
    };
    return this.#isShallow ? shallowFetches.run(this.#repository.commonDir, fetchOnce) : fetchOnce();
  }

  async hasBranch(branch: string): Promise<boolean> {
    if (!isBranchName(branch)) return false;
    const result = await this.run(['ls-remote', '--', this.name, branchRef(branch)]);
    if (!result.passed) throw this.#error(`The branches of ${this.name} could not be read.`, result);
    return result.output.split('\n').some((line) => line.endsWith(`\t${branchRef(branch)}`));
  }

  /** Brings every remote-tracking ref up to date. */
  async fetchBranches(): Promise<void> {
    const result = await this.run([
      'fetch',
      ...FETCH_FLAGS,
      '--',
      this.name,
      `+refs/heads/*:refs/remotes/${this.name}/*`,
    ]);
    if (!result.passed) throw this.#error(`The branches of ${this.name} could not be fetched.`, result);
  }

  async defaultBranch(): Promise<string> {
    const result = await this.run(['ls-remote', '--symref', '--', this.name, 'HEAD']);
    if (!result.passed) throw this.#error(`The default branch of ${this.name} could not be read.`, result);
    const branch = /^ref: refs\/heads\/(\S+)\tHEAD$/m.exec(result.output)?.[1];
    if (branch !== undefined && isBranchName(branch)) return branch;
    throw new Error(`${this.name} has no default branch. Push one, or set the workspace's \`base\`.`);
  }

  /** Finds the latest commit that two commits share. A shallow clone first fetches more of these refs' history. */
  async mergeBase(one: string, other: string, refs: string[]): Promise<string | undefined> {
    const find = (): Promise<string | undefined> =>
      this.#local.tryRun(['merge-base', checkedId(one), checkedId(other)]);
    let found = await find();
    for (const depth of DEPTHS) {
      if (found || !this.#isShallow) break;
      for (const ref of refs) await this.fetch(ref, [`--deepen=${depth}`]);
      found = await find();
    }
    return found;
  }

  get #isShallow(): boolean {
    return existsSync(join(this.#repository.commonDir, 'shallow'));
  }

  /** Moves the remote-tracking ref, so that `origin/main` is current for agents too. Nothing depends on it. */
  async #track(ref: string, commit: string): Promise<void> {
    if (!ref.startsWith('refs/heads/') || !isBranchName(this.name)) return;
    const tracking = `refs/remotes/${this.name}/${shortName(ref)}`;
    await this.#local.run(['update-ref', '--no-deref', '-m', 'fetch: Roomful', tracking, commit]).catch(() => {});
  }

  #error(what: string, result: CheckResult): Error {
    return commandError([what, remoteProblem(this.name, result), 'Git'].filter(Boolean).join(' '), result);
  }
}

export function shortName(ref: string): string {
  return ref.replace(/^refs\/(?:heads|tags)\//, '').replace(/^refs\/pull\/(\d+)\/head$/, 'pull request #$1');
}

/** With an empty `--refmap`, the config's own refspecs move nothing, not even in a mirror. */
const FETCH_FLAGS = [
  '--quiet',
  '--no-tags',
  '--no-prune',
  '--no-write-fetch-head',
  '--recurse-submodules=no',
  '--refmap=',
];
const DEPTHS = [100, 2000, 1_000_000];
