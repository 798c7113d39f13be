import type { Incoming, Synced, SyncRequest } from '../branches/incoming.ts';
import type { StartPoint } from '../branches/start-point.ts';
import type { CommitText, Contribution, TypedTexts } from '../commit-text/commit-text.ts';
import type { Findings } from '../findings/finding.ts';
import type { Gate } from '../flows/flow.ts';
import type { Plan, Proposal, Sending } from '../pull-requests/goal.ts';
import type { ReviewText } from '../pull-requests/review-text.ts';
import type { RaceTaskTypes } from '../race/tasks.ts';
import type { Origin, Seat } from '../state.ts';
import type { Access } from './agent.ts';
import type { Person, Place } from './chat.ts';
import type { FileCopy } from './file-copies.ts';
import type { PullRequest, RoomPullRequest } from './pull-request.ts';
import type { Settings } from './settings.ts';
import type {
  Changes,
  Checkout,
  CheckResult,
  GitStatus,
  HookedMessage,
  OwnEdits,
  Patch,
  Prepared,
  UndoRequest,
  UndoResult,
} from './workspace.ts';

/** What a room knows of the files in its folder. */
export interface WorkspaceState {
  /** The worker that has the folder, the sessions and the files. */
  worker?: string;
  away?: boolean;
  /** Why no worker can take the room. */
  missing?: string;
  /** People have been asked whether to wait for the worker. `post` is that question, while it is open. */
  stranded?: { post?: number };
  /** The attempt of a race whose folder the room has gone on in. */
  attempt?: number;
  checkout?: Checkout;
  /** False again once the room has ended, as its worktree may be gone. */
  prepared?: boolean;
  /** The first and the latest version seen. Outside git, the latest is a few words. */
  base?: string;
  version?: string;
  /** The latest turns that changed files and have not been undone, oldest first. */
  checkpoints?: Checkpoint[];
  /** The turns that have been undone, the latest last. */
  undone?: Checkpoint[];
  /** The open question of an undo or a redo. Without `confirmed`, it asks whether to skip a turn that cannot be undone. */
  asking?: { post: number; direction: UndoRequest['direction']; confirmed?: string };
  /** The seat to which a failing check goes back. */
  author?: { seat: string; access: Access };
  /** An agent below `full` access has changed files, so running them needs a sandbox or an approval. */
  guarded?: boolean;
  /**
   * Who asked for the latest turn, and where. When the agents finish, the check runs and Commit is asked about there,
   * with a ping unless it is `quiet`. For a person's own edits, that also happens while the floor is `held`.
   */
  due?: Origin & { quiet?: boolean; held?: boolean };
  /** The people whose turns have changed files since a Commit question last pinged anyone. */
  toPing?: Person[];
  /** `told` is the last of people's own edits that the room has been told of. */
  ownEdits?: { told?: string } & Pick<OwnEdits, 'uncommitted' | 'all' | 'reverted'>;
  /**
   * The files have edits that no check has passed. They are `new` until a check is started for them, and then the `last`
   * change. Once an agent changes a file they are `earlier`.
   */
  edited?: 'new' | 'last' | 'earlier';
  /** The offer that is on its way has waited for a check of edits already. */
  rechecked?: boolean;
  /** When the room last ended, it left its worktree or edits that it has not told of. */
  mayBeEdited?: boolean;
  unchecked?: boolean;
  /** A failure went back to its author, who has changed nothing since. */
  sentBack?: boolean;
  checked?: { passed: boolean; version?: string };
  /** The check's latest results, since an undo may return to their versions. */
  results?: { version: string; check?: string; passed: boolean }[];
  /** Absent while a room with a worktree has nothing to deliver. */
  delivery?: Delivery;
  pull?: RoomPullRequest;
  /** Where the room has started afresh, after a move or a merge. It outranks where it opened. */
  start?: StartPoint;
  /** The newest commit of the room's branch on the remote that a sync has brought in. */
  remoteHead?: string;
  sending?: Sending;
  /** The forge's, for a room with no `base`. */
  defaultBranch?: string;
  /** The texts of the latest drafts and commits, oldest first. */
  commitTexts?: CommitText[];
  typedTexts?: TypedTexts;
  /** The last version on which the pre-commit hook was tried with no check. */
  hookedVersion?: string;
  /** The last message that the repository's hooks have read. */
  hookedMessage?: { text: string; result: HookedMessage };
  /** What the last sync brought in, for the subject of its merge. */
  incoming?: Incoming[];
  contributions?: Contribution[];
  findings?: Findings;
  /** The Post review question. `seal` is a hash of the review that it shows. */
  reviewOffer?: { post: number; seal: string };
  /** The room has been told that it shares its folder, or that its changes cannot be tracked. */
  shared?: boolean;
  untracked?: boolean;
}

export type Checkpoint = { turn: number; seat: string } & (
  | { kind?: 'recorded' }
  /** The checkpoint failed. An undo compares the files with `before` instead. */
  | { kind: 'unrecorded'; before: string }
  /** The rest of the turn cannot be undone, and `what` says why. An undo skips it only when told to. */
  | { kind: 'stuck'; what: string }
);

/** How far a room's work has got. Each step is read from git, and any change of the files returns it to the first. */
export type Delivery =
  /** `offer` is the Commit question. Without it, git has yet to be asked what there is to commit. */
  | { stage: 'changed'; offer?: { post: number; version: string; draft?: string }; plan?: Plan }
  /** `post` is the Push question. A question with a `plan` goes on to a pull request. */
  | { stage: 'committed'; commit: string; post?: number; plan?: Plan }
  | { stage: 'pushed'; commit: string; post?: number; plan?: Plan };

/** Who asked for a turn. Nobody asks for the changes of one that only `describes` the work. */
export interface Askers {
  asker?: Person;
  others?: Person[];
  describes?: true;
}

/** A turn that may have changed files. */
export type Author = { turn: number; seat: string; access: Access } & Askers;

/** Each task on the room's folder: its fields, and what it returns on success. */
interface TaskTypes extends RaceTaskTypes {
  /** Finds a worker, and returns the room's settings and seats as they are there. With none, the room runs with the bot. */
  place: [object, { worker?: string; settings: Settings; seats: Seat[] }];
  prepare: [object, Prepared];
  checkpoint: [
    Author & { place: Place; before: string; finished: boolean },
    { version: string; changes?: Changes; unsure?: boolean },
  ];
  undo: [Origin & UndoRequest & { seat: string }, { result: UndoResult }];
  diff: [Origin, RoomDiff];
  /**
   * With `unasked`, nobody has approved the check, so it runs in the sandbox or not at all. It has no `result` if there was
   * nothing to run. With `message`, only the hooks for a commit message run, and with `hookOnly` only `pre-commit`.
   * The offer follows those.
   */
  check: [
    Origin & { unasked?: boolean; message?: { text: string; ping: boolean }; hookOnly?: { ping: boolean } },
    { result?: CheckResult; version?: string; fixed?: Changes; hooked?: HookedMessage },
  ];
  /** Writes a flow's output. In git that leaves a checkpoint, whose number lies halfway between two turns. */
  write: [
    { path: string; text: string; by?: { turn: number; seat: string } },
    { written?: { version: string; changes?: Changes } },
  ];
  /** Reads the files that a gate covers: to post them, or with `approver` to see that they are still what was shown. */
  inspect: [
    { outputs: string[]; diff: boolean; approver?: Person; unattended?: true; shown?: Pick<Gate, 'seal' | 'version'> },
    { seal: string; approved: boolean; found?: RoomDiff; copies: FileCopy[] },
  ];
  /** Reads git's status for the Commit or Push question. `ping` is set when that follows the agents' work, not a click or a command. */
  offer: [Origin & { ping?: boolean; afterHook?: true }, GitStatus & { defaultBranch?: string }];
  commit: [Origin & { post: number; version: string; draft?: string; message: string }, { commit: string }];
  /** Nothing is pushed if the pull request `pull` is `over`: merged or closed. */
  push: [Origin & { post: number; commit: string; pull?: number }, { over?: PullRequest }];
  /** Opens a pull request, from the bot. One that `existed` has words of its own. */
  open: [
    Origin & { post: number; commit: string; branch: string; base?: string; proposal: Proposal },
    { pull: PullRequest; existed: boolean },
  ];
  /** The two halves of a sync. Without `withBase`, it brings in only what others have pushed to the room's branch. */
  'fetch-incoming': [Origin & { withBase: boolean }, { incoming: Incoming[] }];
  merge: [Origin & { withBase: boolean } & SyncRequest, { synced: Synced }];
  /** Posts a review, from the bot. `inBody` counts the comments whose lines are outside the diff. */
  review: [Origin & { post: number; key: string; review: ReviewText }, { url: string; inBody: number }];
  /** Removes the worktree if that loses nothing. With `place`, the room's summary is posted there. */
  finish: [{ place?: Place }, { kept: boolean }];
}

export type RoomDiff = GitStatus & { patches: Patch[] };

type WorkspaceOp = keyof TaskTypes;
export type WorkspaceTask<Op extends WorkspaceOp = WorkspaceOp> = {
  [Each in Op]: { op: Each } & TaskTypes[Each][0];
}[Op];
export type TaskResult<Op extends WorkspaceOp = WorkspaceOp> = {
  [Each in Op]: WorkspaceTask<Each> & TaskTypes[Each][1] & { edits?: OwnEdits };
}[Op];

/** Whether any turn's changes are still there. What the bot wrote for a flow does not count. */
export function hasChanged({ checkpoints = [], version, base }: WorkspaceState): boolean {
  return version !== base && checkpoints.some(({ turn }) => Number.isInteger(turn));
}

export function hasPassed({ checked, version }: WorkspaceState): boolean {
  return checked?.passed === true && checked.version === version;
}
