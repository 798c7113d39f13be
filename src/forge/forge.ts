import type { CiRun, ForgeComment, ForgeType, PullRequest } from '../router/model/pull-request.ts';

export const FOLLOW_UPS = ['ask', 'push'] as const;
export const TOKEN_VARIABLES: Record<ForgeType, string> = { github: 'GITHUB_TOKEN', gitea: 'GITEA_TOKEN' };
export const REPOSITORY_PATTERN = /^\w[\w.-]*\/(?!\.\.?$)[\w.-]+$/;

/** A workspace's `forge`. The remote's address supplies a missing `url` or `repository`. */
export interface ForgeConfig {
  type: ForgeType;
  url?: string;
  repository?: string;
  tokenEnv: string;
  /** In lower case, since forges ignore the case of a login. */
  people: string[];
  followUp: (typeof FOLLOW_UPS)[number];
}

/** Where a repository is. */
export interface ForgeAddress {
  /** The site, with no slash at its end. */
  url: string;
  /** As in `acme/shop`. */
  repository: string;
}

/**
 * One repository on GitHub or Gitea. Each write is safe to make again: it first looks for what an earlier try made, by
 * its branch or by a `key` that is hidden in its text. Every failure is a `ForgeError`, or the reason of the aborted signal.
 */
export interface Forge {
  /** One object for each site and token, whatever the repository. */
  readonly requests: Readonly<RequestCounts>;
  /** The login that the token belongs to, and what it may do in the repository. */
  access(signal: AbortSignal): Promise<{ login: string; canPush: boolean; defaultBranch: string }>;
  /** Tries the token's permissions, and changes nothing. Throws for one that is needed, and words each lesser gap. */
  checkToken(signal: AbortSignal): Promise<string[]>;
  pullRequest(number: number, signal: AbortSignal): Promise<PullRequest>;
  /** The open pull request from a branch of this repository. */
  findPullRequest(branch: string, signal: AbortSignal): Promise<PullRequest | undefined>;
  /** What an earlier try made may have been merged or closed since. It is given all the same. */
  open(request: NewPullRequest, signal: AbortSignal): Promise<PullRequest>;
  /** The latest attempt of each job and status. */
  ci(commit: string, signal: AbortSignal): Promise<CiRun[]>;
  /** The end of a run's log, if the forge has one. */
  log(run: CiRun, signal: AbortSignal): Promise<string | undefined>;
  /** Oldest first, without reviews that are pending and without what Roomful wrote. */
  comments(number: number, signal: AbortSignal): Promise<ForgeComment[]>;
  /** Answers the comment with the id `to` in its thread, or else in the conversation. */
  reply(number: number, reply: { key: string; text: string; to?: string }, signal: AbortSignal): Promise<void>;
  /** Posts a review that neither approves nor rejects. A comment on a line outside the diff goes into its body. */
  review(number: number, review: NewReview, signal: AbortSignal): Promise<{ url: string; inBody: number }>;
}

/** How many requests a site has been sent with one token. */
export interface RequestCounts {
  /** Pages, 304s and failures count. */
  all: number;
  /** Those that count against an hourly limit: on GitHub all but the 304s, and on Gitea none. */
  charged: number;
}

export interface NewPullRequest {
  branch: string;
  base: string;
  title: string;
  description: string;
  /** The number of an earlier pull request that is known to be over, and is not to be taken for this one. */
  after?: number;
}

export interface NewReview {
  key: string;
  /** The commit that was reviewed. */
  commit: string;
  body: string;
  comments: { path: string; line: number; text: string }[];
}

export type ForgeFailure =
  | { kind: 'config' | 'token' | 'not-found' | 'refused' | 'down' }
  /** Nothing is sent for `waitMs`. */
  | { kind: 'rate-limit'; waitMs: number };

/** Its message is whole sentences for the people in the room, with the cause and the fix. */
export class ForgeError extends Error {
  readonly failure: ForgeFailure;

  constructor(message: string, failure: ForgeFailure) {
    super(message);
    this.failure = failure;
  }
}
