import type { Activity } from './jobs/progress.ts';
import type { TurnNotes } from './memory/channel-note.ts';
import type { RememberResult } from './memory/proposals.ts';
import type { Failure, PermissionRequest, Usage } from './model/agent.ts';
import type { ButtonAction } from './model/buttons.ts';
import type { ContextMessage, Message, Person, Place } from './model/chat.ts';
import type { FileCopy } from './model/file-copies.ts';
import type { Inquiry } from './model/inquiry.ts';
import type { PollResult } from './model/pull-request.ts';
import type { SetupReport } from './model/repository-setup.ts';
import type { FoundApprovers } from './model/routes.ts';
import type { Budget, ExportFormat, Settings } from './model/settings.ts';
import type { BotMessage } from './model/views.ts';
import type { OwnEdits, Paths } from './model/workspace.ts';
import type { TaskResult } from './model/workspace-state.ts';
import type { Entry, RoomBasics, Seat, Turn, WaitForPerson } from './state.ts';
import type { TakeoverInput } from './takeover/state.ts';
import type { SharedBudgets } from './turns/budget.ts';

/** Everything that can happen to a room. Access has been checked by then. */
export type Input =
  | Opening
  /** `repliesTo` is the seat whose post the message answers. With `reopensAt`, a room that has ended first reopens there. */
  | {
      type: 'message';
      message: Message;
      context?: ContextMessage[];
      repliesTo?: string;
      reopensAt?: Place;
      /** The hand-over that an earlier release closed the room at. */
      wait?: WaitForPerson;
    }
  | { type: 'reopen'; by: Person; place: Place }
  /** For an edit and a deletion, `entry` is the message as the transcript has it now. */
  | { type: 'edited'; entry: Entry; typed: string }
  | { type: 'previewed'; entry: Entry; message: Message; context: ContextMessage[] }
  | { type: 'deleted'; entry: Entry }
  | { type: 'command'; command: RoomCommand; by: Person; place: Place }
  | { type: 'click'; action: ButtonAction; by: Person }
  | { type: 'configure'; settings: Settings; seats: Seat[] }
  /** The host has a free slot for the turn. */
  | ({ type: 'ready'; turn: number; memory?: TurnNotes } & FolderStatus)
  /** The turn is going on to another model call, after so many tool calls and with this total. */
  | { type: 'goes-on'; turn: number; tools: number; usage?: Usage }
  | { type: 'steered'; turn: number; upTo: number }
  | { type: 'blind'; turn: number; fit?: number }
  /** A turn or a task has taken long enough for a progress message. */
  | { type: 'slow'; activity: Activity }
  | { type: 'setup'; turn: number; report: SetupReport }
  | { type: 'session'; turn: number; id: string }
  | { type: 'permission'; turn: number; id: string; request: PermissionRequest }
  | { type: 'inquiry'; turn: number; id: string; inquiry: Inquiry; waits: boolean }
  /** A plugin's middleware has held an inquiry back. */
  | { type: 'inquiry-blocked'; turn: number; id: string; kind: Inquiry['kind']; problem: string }
  | { type: 'withdrawn'; turn: number; id: string }
  | { type: 'allowed'; turn: number }
  | { type: 'blocked'; turn: number; reasons: string[] }
  /** The task's `setup` or check waits to reach a host. */
  | { type: 'host'; wantedBy: number; host: string }
  /** `usedNoTool` is given only for a turn that describes a commit. */
  | { type: 'finished'; turn: number; text: string; usage?: Usage; usedNoTool?: boolean }
  | { type: 'failed'; turn: number; failure: Failure; usage?: Usage; spares?: Seat[] }
  /** The total so far of turn `by`, which is running or has just been stopped. */
  | { type: 'used'; by: number; usage: Usage }
  /** What a turn that has ended had written, once the plugins have passed it. */
  | { type: 'cut-off'; ended: Turn; text: string }
  | { type: 'task-done'; task: number; files: FileResult[] }
  | { type: 'task-succeeded'; task: number; result: TaskResult }
  /** `missing` says that the room's worktree has to be made again. */
  | { type: 'task-failed'; task: number; problem: string; missing?: boolean }
  | { type: 'remembered'; task: number; result: RememberResult }
  /** `/room memory` has added or removed a note, in a room outside chat. */
  | { type: 'memory-changed'; view: BotMessage }
  /** Another open room works in the same folder. */
  | { type: 'shared' }
  | TakeoverInput
  /** The turns' processes went down with the bot, or with their worker. */
  | { type: 'lost'; turns: number[]; onWorker?: boolean }
  /** Whether the room's worker is dead. */
  | { type: 'away'; away: boolean }
  | { type: 'no-worker'; missing: string }
  | { type: 'delivered'; item: number; message?: string; refusal?: string; moved?: boolean; place?: Place }
  /** Who could answer a question. With `unposted`, the question goes out next. */
  | { type: 'approvers-found'; post: number; found: FoundApprovers; unposted?: boolean }
  /** Someone has deleted one of the bot's own messages. */
  | { type: 'post-deleted'; message: string }
  | { type: 'card-drawn'; post: number; drawn: string }
  | { type: 'polled'; result: PollResult }
  | { type: 'tick' };

/** What the bot knows at a decision, and has not stored. */
export interface DecisionContext {
  /** How far the wall clock has stepped since the last decision. */
  steppedMs?: number;
  /** What each running turn has written so far. A text ends in a line break once a tool has started. */
  partialReplies?: ReadonlyMap<number, string>;
  sharedBudgets?: SharedBudgets;
}

/** What was found in the room's folder just before a turn. */
export interface FolderStatus {
  version?: string;
  /** Why there is no version. */
  untracked?: string;
  /** The commit that the flow's step is about. */
  commit?: string;
  /** The files that the step's diff has no room for. */
  cut?: Paths;
  /** The room's worktree has to be made again first. */
  missing?: boolean;
  edits?: OwnEdits;
}

/** What became of one file of a task. */
export type FileResult = { file: FileCopy } | { name: string; problem: string };

export interface Opening extends RoomBasics {
  type: 'open';
  /** The message's text is the topic, and may be empty. */
  message: Message;
  context: ContextMessage[];
  /** The config's budget, if the chosen one is above it. */
  liftedBudget?: Budget;
}

export type RoomCommand =
  | {
      name:
        | 'status'
        | 'stop'
        | 'pause'
        | 'resume'
        | 'retry'
        | 'skip'
        | 'why'
        | 'diff'
        | 'undo'
        | 'redo'
        | 'sync'
        | 'end';
    }
  | { name: 'export'; format: ExportFormat }
  | { name: 'model'; typed: string }
  | { name: 'add'; seat: Seat }
  | { name: 'remove'; seat: string };
