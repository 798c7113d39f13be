import type { Front } from './front.ts';

/** The account that the bot's token belongs to. */
export const BOT = 'roomful-bot';
/** Who may push, and whom a forge world lists in `people`. */
export const MEMBERS = ['dana', 'lee'] as const;
export const STRANGER = 'sam';
export type Login = (typeof MEMBERS)[number] | typeof STRANGER | typeof BOT;

/** Every account's password for git. It is not the bot's token, which git gets only where it has no password. */
export const PASSWORD = 'git-password';

/** One fresh repository on a forge, which a test acts on as people do. Dana acts unless `by` says who. */
export interface TestForge extends Front, Actions {
  type: 'github' | 'gitea';
  /** As in `acme/shop`. */
  repository: string;
  token: string;
  /** The bot's environment, with the token. */
  env: Record<string, string>;
  /** The workspace's `forge` key. */
  config: { type: string; url: string; repository: string; people: string[] };
  /** Commits these files (`null` deletes) on top of the branch, or of `from` if it is new, and pushes. Gives the commit. */
  push(change: Change): Promise<string>;
  /** The commit that a branch is at. */
  tip(branch: string): string | undefined;
  /** Runs git in the forge's own bare repository, to read it. */
  git(...args: string[]): string;
}

export interface Change {
  branch: string;
  files: Record<string, string | null>;
  message?: string;
  from?: string;
  /** In the stranger's fork. */
  fork?: boolean;
  /** Starts again at `from`, and pushes by force. */
  force?: boolean;
}

export interface Actions {
  /** With `fork`, the stranger opens it from a branch of the fork. */
  openPull(pull: {
    branch: string;
    base?: string;
    title?: string;
    body?: string;
    fork?: boolean;
    by?: Login;
  }): Promise<number>;
  /** On GitHub a run with a `log` is a job of Actions, and any other a commit status. Gitea has no runner, so no log. */
  setCi(commit: string, run: { state: CiState; name?: string; summary?: string; log?: string }): Promise<void>;
  /** In the conversation. */
  comment(number: number, text: string, by?: Login): Promise<void>;
  review(number: number, review: Review): Promise<void>;
  /** Refuses every push to it. */
  protect(branch: string): Promise<void>;
  merge(number: number, how?: { squash?: boolean; deleteBranch?: boolean }): Promise<void>;
  close(number: number): Promise<void>;
  reopen(number: number): Promise<void>;
  /** Oldest first, in any state. */
  pulls(): Promise<SeenPull[]>;
  /** All three kinds, each oldest first, hidden keys and all. A review without a body is left out. */
  comments(number: number): Promise<SeenComment[]>;
  reviews(number: number): Promise<{ author: string; state: ReviewState; text: string; commit: string }[]>;
}

export type CiState = 'running' | 'passed' | 'failed';
export type ReviewState = 'commented' | 'approved' | 'rejected' | 'pending';

export interface Review {
  text?: string;
  lines?: { path: string; line: number; text: string }[];
  state?: ReviewState;
  by?: Login;
}

export interface SeenPull {
  number: number;
  url: string;
  title: string;
  body: string;
  author: string;
  state: 'open' | 'merged' | 'closed';
  branch: string;
  base: string;
  commit: string;
}

export interface SeenComment {
  kind: 'conversation' | 'review' | 'line';
  author: string;
  text: string;
  path?: string;
  line?: number;
}

/** What differs between the forges. */
export interface Backend {
  repository: string;
  token: string;
  front: Front;
  actions: Actions;
  /** The bare repository. */
  folder: string;
  /** Where git reaches the repository without this process, which a synchronous call blocks. */
  direct: string;
  /** The same for the stranger's fork, which is made when first asked for. */
  fork(): Promise<string>;
  /** Waits until the pull requests of a branch have caught up with a push. */
  pushed(change: Change, commit: string): Promise<void>;
}
