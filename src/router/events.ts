import type { FlowProgress } from './flows/flow.ts';
import type { ChannelMemoryState } from './memory/channel-note.ts';
import type { Failure, Usage } from './model/agent.ts';
import type { AuditRecord } from './model/audit.ts';
import type { Person, Place } from './model/chat.ts';
import type { HeldFile } from './model/file-copies.ts';
import type { InquiryAnswer } from './model/inquiry.ts';
import type { Job, Note } from './model/job.ts';
import type { OpenInquiry } from './model/open-inquiry.ts';
import type { SetupReport } from './model/repository-setup.ts';
import type { Route } from './model/routes.ts';
import type { Settings } from './model/settings.ts';
import type { Changes } from './model/workspace.ts';
import type { WorkspaceState } from './model/workspace-state.ts';
import type { RaceEvent } from './race/state.ts';
import type {
  Entry,
  Floor,
  Grant,
  Member,
  OutboxItem,
  PendingApproval,
  RoomBasics,
  Seat,
  Task,
  Turn,
} from './state.ts';
import type { TakeoverEvent } from './takeover/state.ts';

/**
 * What the log stores, so a shape here can gain optional fields but never change. Events hold outcomes, not causes:
 * a change to the routing rules cannot alter how an old log replays.
 */
export type RoomEvent =
  | Opened
  | { type: 'configured'; settings: Settings; seats: Seat[] }
  | { type: 'titled'; topic: string }
  /** `by` is a person's name, and `id` their id on the platform, which format 1 lacks. */
  | { type: 'ended'; by?: string; id?: string }
  /** With `place`, the room has moved there. `since` is when the message that reopened it was sent. */
  | { type: 'reopened'; by?: Person; place?: Place; since?: number }
  /** The time to closing counts from now. */
  | { type: 'awake' }
  /** The wall clock has moved by this much more than the time that has passed. */
  | { type: 'clock-stepped'; ms: number }
  | { type: 'said'; entry: Entry }
  /** An edit, an entry's files, or a deletion, which also blanks the entry's earlier events. */
  | { type: 'amended'; entry: number; change: Pick<Partial<Entry>, 'text' | 'editedTo' | 'files'> | 'deleted' }
  | { type: 'member'; member: Member }
  /** Only the fields that changed; `null` clears one. */
  | { type: 'floor'; change: FieldChanges<Floor> }
  | { type: 'turn-began'; turn: Turn }
  | ({ type: 'turn-dispatched'; turn: number; upTo: number; briefed: string[] } & Pick<
      Turn,
      'before' | 'day' | 'limit' | 'model'
    >)
  /** Only earlier releases gave a turn a progress message of its own. */
  | { type: 'turn-shown'; turn: number; post: number }
  /** The running turn has read up to this entry. */
  | { type: 'turn-steered'; turn: number; upTo: number; by?: Person[] }
  /** A further message is waiting for a turn that has no prompt yet. */
  | { type: 'turn-asked'; turn: number; entry: number }
  | TurnEnded
  /** A turn's total so far, which replaces any earlier one. For a turn that was stopped, it may come after its end. */
  | { type: 'used'; turn: number; seat: string; usage: Usage }
  /** What a turn changed, which is unknown without `changes`. `seat` is set if the turn finished, and so saw this version. */
  | { type: 'checkpointed'; turn: number; version?: string; changes?: Changes; seat?: string }
  | { type: 'work'; change: FieldChanges<WorkspaceState> }
  | { type: 'flow'; progress: FlowProgress }
  /** Another seat takes over a part in one of the flow's steps. */
  | { type: 'reseated'; step: number; from: string; to: string }
  | { type: 'job-began'; place: Place; owner: Person }
  | { type: 'job'; change: Partial<Omit<Job, 'notes'>> }
  | { type: 'job-ended' }
  /** `id` is counted with the outbox's. A note that is not `posted` goes into the job's progress message. */
  | { type: 'noted'; id: number; note: Note; posted?: boolean }
  | { type: 'task'; task: Task }
  | { type: 'task-done'; task: number }
  /** Format 1's `budget-granted`, for the daily budget. */
  | { type: 'daily-granted'; by: string }
  | BudgetGranted
  | TakeoverEvent
  | RaceEvent
  | { type: 'audit'; record: AuditRecord }
  | { type: 'setup-loaded'; seat: string; report: SetupReport }
  /** Without an id, the seat starts a new session. */
  | { type: 'session'; seat: string; id?: string }
  | { type: 'requested'; request: PendingApproval }
  | { type: 'answered'; turn: number; id: string; allow: boolean; reason: string }
  | { type: 'inquired'; inquiry: OpenInquiry }
  /** Without `change`, the inquiry is over. */
  | { type: 'inquiry'; key: number; change?: Partial<OpenInquiry> }
  /** A running turn gets the answer to its inquiry, which `entries` tell too. */
  | { type: 'turn-told'; turn: number; id: string; answer: InquiryAnswer; entries: number[] }
  | { type: 'file-held'; file: HeldFile }
  | { type: 'file-settled'; post: number }
  | { type: 'channel-memory'; change: ChannelMemoryState }
  | { type: 'granted'; grant: Grant }
  /** An item was added to the outbox. */
  | { type: 'owed'; errand: OutboxItem }
  /** An outbox item was sent. With `moved`, its thread took no posts, so it went to the room's own place. `place` is where a direct message went. */
  | { type: 'delivered'; errand: number; message?: string; refusal?: string; moved?: boolean; place?: Place }
  /** Who has a question that its asker cannot answer. Without `route`, the question has closed. */
  | { type: 'routed'; post: number; route?: Route }
  /** A post that is yet to go out pings these people instead, and gains `note` as its last line. */
  | { type: 'readdressed'; post: number; ping: Person[]; note?: string }
  | { type: 'post-deleted'; post: number }
  | { type: 'card'; post: number; drawn: string };

export interface Opened extends RoomBasics {
  type: 'opened';
  /** When the opening message was sent, which is earlier than the event if the bot was away. */
  since: number;
  topic: string;
  /** As in `RoomState`. */
  topicFrom?: number;
}

export interface TurnEnded {
  type: 'turn-ended';
  turn: number;
  seat: string;
  outcome: 'finished' | 'failed' | 'stopped' | 'lost' | 'put-off';
  ms: number;
  usage?: Usage;
  failure?: Failure;
  /** The turn failed before its CLI had reported all that it used. */
  cutOff?: boolean;
}

/** An approver pressed Continue, or opened the room with a budget above the config's. */
export interface BudgetGranted {
  type: 'budget-granted';
  by: Person;
  /** Which budget. `turn` is the limit on a turn that reports no usage. */
  scope: 'start' | 'room' | 'turn' | 'day' | 'person';
  /** Whose budget, for the scope `person`. */
  person?: Person;
  /** What had been used and what was granted, as one sentence. */
  what: string;
}

export type FieldChanges<Fields> = {
  [Key in keyof Fields]?: Fields[Key] | (undefined extends Fields[Key] ? null : never);
};

/** The events of one decision, stored in one write. */
export interface Batch {
  at: number;
  /** Names the message, command or click behind it, so that a repeat is recognised. */
  cause?: string;
  events: RoomEvent[];
}
