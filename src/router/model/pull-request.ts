import type { Access } from './agent.ts';
import type { Person } from './chat.ts';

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
  followUp?: FollowUp;
}

/** What has been found on a pull request, and how far it has been dealt with. Every list has a limit. */
export interface FollowUp {
  /** Whose work the pull request is. They are charged for its follow-up, and pinged. */
  asker: Person;
  /** The id of someone who may no longer use the room, and whose place another has taken. */
  replaced?: string;
  /** The agent that last changed files for a person. */
  author?: { seat: string; access: Access };
  /** The latest commit of the branch that the room's files have. */
  commit?: string;
  /** The room's last push, and the commit that it replaced as the head. */
  pushed?: { at: number; over?: string };
  /** The head on the forge, and what CI says of it: the names of the runs that `failed`, and why one is `unknown`. */
  head?: { commit: string; ci?: CiRun['state']; failed: string[]; unknown?: string };
  /** A head of someone else's that the room has tried to bring in. */
  fetched?: string;
  /** The head's failed runs that wait for a turn. They are `ready` once its other runs have had time to end. */
  failures?: { runs: FailedRun[]; since: number; ready: boolean };
  handledRuns: string[];
  /** The comments that wait for a turn. */
  comments: ForgeComment[];
  /** The latest comments that have been taken in. None up to `seenUpTo` is new either. The first poll sets that. */
  seen: SeenComment[];
  seenUpTo?: number;
  /** How many comments have gone to an agent. Each has its number in that count. */
  numbered: number;
  /** When the room was last told of comments by people who are not listed, and the time of the latest. */
  strangers?: { toldAt: number; upTo: number };
  round?: FollowUpRound;
  /** Answers that may go to the forge, and are not known to be there. */
  unsent: ForgeAnswer[];
  /** Pushes since a person last wrote to the agents or pressed Push. */
  unasked: number;
  /** A person has given direction since the last push. */
  directed?: boolean;
  /** Nothing starts until a person writes: the work was `stopped`, or `asker` is `barred` from the room. */
  halted?: 'stopped' | 'barred';
  /** An older room follows the same pull request, and gets its findings. */
  elsewhere?: true;
  /** The room has been told that the forge cannot be read. */
  trouble?: PollTrouble['kind'];
  /** The room has been told of the merge or the close. */
  over?: 'merged' | 'closed';
}

/** It loses its `digest` once the room has been told of an edit, so that is said only once. */
export type SeenComment = Pick<ForgeComment, 'id' | 'at'> & { digest?: number };

/** With the digest of its text as the forge gave it. */
export type PolledComment = ForgeComment & { digest?: number };

export type FailedRun = CiRun & { log?: string };

/** The work on one batch of findings, from its first turn until it is pushed or answered. */
export interface FollowUpRound {
  seat: string;
  /** No turn of the round has more, unless a person asks for it. */
  access: Access;
  /** The names of the failed runs. */
  runs: string[];
  comments: RoundComment[];
  /** The branch's head when the round began. */
  from?: string;
  /** Until the agent has replied. With `retry`, something took its turn's place, so the findings wait again. */
  unread?: { runs: string[]; comments: ForgeComment[]; retry?: boolean };
  changed?: boolean;
  /** Nothing goes out unasked: other work is mixed in, a person has stepped in, or something failed. */
  asks?: boolean;
  /** The room has been told that further findings wait for this fix. */
  reminded?: boolean;
  /** The question whether to post answers that come with no push. */
  post?: number;
}

export interface RoundComment extends Pick<ForgeComment, 'id' | 'author'> {
  n: number;
  /** With `fixed`, the agent says that it has made the change. */
  answer?: { text: string; fixed: boolean };
}

export interface ForgeAnswer {
  /** The id of the comment. */
  to: string;
  /** An agent's words. */
  text: string;
  /** Roomful's own. */
  footer: string;
}

/** What one poll has found. Its texts are masked and cut. */
export interface Poll {
  pull: Pick<PullRequest, 'state' | 'commit' | 'base'>;
  /** Failed runs that are new have their `log`. */
  runs: FailedRun[];
  /** New comments by the config's `people`. */
  comments: PolledComment[];
  /** Those that were taken in, and have another text now. */
  edited?: PolledComment[];
  /** The ids of those that wait for a turn, and are deleted, ask nothing any more, or are by someone no longer listed. */
  withdrawn?: string[];
  /** On the first poll: the last of their comments from before the room opened, and the time of anyone's last. */
  earlier?: { comments: ForgeComment[]; upTo: number };
  strangers: Pick<ForgeComment, 'author' | 'at'>[];
  /** Whoever the follow-up is charged to may no longer use the room. */
  barred?: boolean;
  /** An older room follows the same pull request. */
  elsewhere?: boolean;
}

export interface PollTrouble {
  kind: 'token' | 'not-found' | 'refused' | 'down' | 'rate-limit' | 'config';
  /** Whole sentences, with the cause and the fix. */
  problem: string;
}

/** What the poller tells a room about pull request `number`. */
export type PollResult = { number: number } & (
  | { found: Poll }
  | { trouble: PollTrouble }
  /** The answer to this comment is on the forge, or has been refused for good. */
  | { answered: string; refusal?: string }
);
