export const FORGE_TYPES = ['github', 'gitea'] as const;
export type ForgeType = (typeof FORGE_TYPES)[number];

/** A pull request, as its forge gives it. The title and the branch names are others' words. */
export interface PullRequest {
  number: number;
  url: string;
  title: string;
  author: string;
  state: 'open' | 'merged' | 'closed';
  /** The branch that it is to be merged into. */
  base: string;
  branch: string;
  commit: string;
  /** Its branch is in another repository, so its code is not trusted and nothing can be pushed to it. */
  fork: boolean;
}

/** What CI says of one commit, from one job or status. */
export interface CiRun {
  /** Differs for each attempt. */
  id: string;
  name: string;
  /** `unknown` has no verdict, and `summary` says why: it was cancelled, say, or the token may not read it. */
  state: 'running' | 'passed' | 'failed' | 'unknown';
  summary?: string;
  url?: string;
}

/** A comment in the conversation, the body of a review, or a comment on a line. */
export interface ForgeComment {
  /** Unique among all three kinds. */
  id: string;
  author: string;
  text: string;
  url: string;
  /** When it was written, by the forge's clock. */
  at: number;
  on?: { path: string; line?: number };
}

/** What a room keeps of its pull request. */
export interface RoomPullRequest extends Pick<PullRequest, 'number' | 'url' | 'state' | 'base' | 'branch' | 'fork'> {
  /** A room that only reviews it does not follow it up. */
  role: 'author' | 'reviewer';
}
