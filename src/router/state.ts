import type { StartPoint } from './branches/start-point.ts';
import type { TextRequest } from './commit-text/commit-text.ts';
import type { Flow, FlowProgress } from './flows/flow.ts';
import type { ChannelMemoryState } from './memory/channel-note.ts';
import type { RememberTask } from './memory/proposals.ts';
import type { Access, AgentProfile, Failure, PermissionRequest, Usage } from './model/agent.ts';
import type { BudgetHold, BudgetMark, Charged, TurnLimit } from './model/budget.ts';
import type { Attachment, Person, Place, Quoted } from './model/chat.ts';
import type { HeldFile } from './model/file-copies.ts';
import type { Job } from './model/job.ts';
import type { OpenInquiry } from './model/open-inquiry.ts';
import type { RoomPullRequest } from './model/pull-request.ts';
import type { SetupReport } from './model/repository-setup.ts';
import type { Evidence, Route } from './model/routes.ts';
import type { ExportFormat, Settings } from './model/settings.ts';
import type { DatedUsage } from './model/usage.ts';
import type { BotMessage, Upload, View } from './model/views.ts';
import type { WorkspaceState, WorkspaceTask } from './model/workspace-state.ts';
import { folderOf, type Race } from './race/state.ts';
import type { Takeover } from './takeover/state.ts';
import type { ReviewTarget } from './targets/review-target.ts';

/** What a room is opened with. */
export interface RoomBasics {
  id: string;
  /** The room's own channel or thread. */
  place: Place;
  choices: RoomChoices;
  settings: Settings;
  seats: Seat[];
}

/** All that a room needs in order to decide. It stays small: the transcript is read from the log. */
export interface RoomState extends RoomBasics {
  topic: string;
  /** The entry of context that the topic quotes. Such a topic is untrusted, and goes into no prompt. */
  topicFrom?: number;
  memories: SeatMemory[];
  /** The last entry that each seat's CLI may have been sent, in any session that has not been erased. */
  prompted: { seat: string; upTo: number }[];
  /** The last entry that came with files. */
  attachedUpTo: number;
  open: boolean;
  /** When the room was opened or last reopened. Earlier messages do not belong to it. */
  since: number;
  /** Time spent open before `since`. */
  earlierMs: number;
  /** When a turn last began or ended. */
  activeAt: number;
  /** From when the time to closing counts, if that is later: after the machine's sleep, or an answer to Commit. */
  awakeAt?: number;
  /** How many entries the transcript has. */
  entries: number;
  /** The latest threads under the room's messages in which someone wrote. */
  threads: string[];
  members: Member[];
  floor: Floor;
  turns: Turn[];
  /** How many turns have begun, failed ones included. */
  turnsBegun: number;
  requests: PendingApproval[];
  inquiries?: OpenInquiry[];
  heldFiles: HeldFile[];
  /** Every question with live buttons, as it was posted. Read `openQuestions` to learn what each is about. */
  questions: PostedQuestion[];
  /** Who asked for the latest turn. */
  asker?: Person;
  routes?: Route[];
  /** The ids of the approvers who have been pinged here for someone else's question. */
  alerted?: string[];
  grants: Grant[];
  /** What the turns that have ended used. `spentBy` adds the running ones. */
  spent: SeatUsage[];
  /** Each seat's last turn that was interrupted, whose CLI may yet report more. */
  stopped: (DatedUsage & { seat: string })[];
  work: WorkspaceState;
  flow?: FlowProgress;
  race?: Race;
  job?: Job;
  channelMemory?: ChannelMemoryState;
  takeover?: Takeover;
  /** How the last takeover ended, for the process that held it. */
  handedBack?: { pid: number; text: string };
  /** Pending work on files. No turn gets its prompt until this is empty. */
  tasks: Task[];
  /** How many tasks there have been. */
  tasksBegun: number;
  outbox: OutboxItem[];
  /** How many outbox items and notes there have been. */
  errands: number;
  /** Posts that will be edited or removed later. */
  shown: ShownPost[];
  card?: { post: number; drawn: string };
}

/** What people picked when they opened the room. These outrank the config. */
export interface RoomChoices extends Partial<Pick<Settings, 'mode' | 'rounds' | 'listen' | 'workspace' | 'budget'>> {
  agents?: string[];
  team?: string;
  /** An absolute path in place of a workspace. Only this machine's shell can choose one. */
  folder?: string;
  flow?: Flow;
  /** How many attempts each race of the flow has. With no flow, it asks for a race. */
  attempts?: number;
  /** What the flow's `@commit` stands for. A room of format 1 has none, and nor has one outside a repository. */
  review?: ReviewTarget;
  /** A mention opened the room in a channel, where others may be talking among themselves. */
  byMention?: boolean;
  /** The remote's branch, or the pull request, to work on, as it was typed. */
  branch?: string;
  pr?: string;
  /** What those two, or a review's target, were found to be when the room opened. */
  start?: StartPoint;
  pull?: RoomPullRequest;
}

export interface Seat extends AgentProfile {
  name: string;
  tint?: number;
  /** The model that the room has picked, if that is not the agent's own. */
  picked?: string;
  /** The agent that had the seat until its quota ran out. */
  replaces?: string;
  /** A flow step's own command, in place of a configured agent. */
  command?: string[];
}

/** What a seat's session already knows. */
export interface SeatMemory {
  seat: string;
  session?: string;
  /** The attempt in whose folder the session is. It is of no use in another. */
  attempt?: number;
  /** The last entry that the session has read. */
  seen: number;
  /** A fingerprint of each part of the briefing that the session has read. */
  briefed: string[];
  /** The version of the files that the seat's last turn left. */
  version?: string;
  /** Kept across sessions: the last entry answered, the unexplained failures since, and what is never sent. */
  answered?: number;
  failures?: number;
  withheld?: WithheldRange[];
  /** What its latest turn had of the repository's set-up. */
  setup?: SetupReport;
}

/** Entries that a seat's provider refuses, and so are left out of its prompts. */
export interface WithheldRange {
  after: number;
  upTo: number;
  /** Only their images are left out. */
  images?: boolean;
}

export interface PostedQuestion {
  post: number;
  place: Place;
  view: BotMessage;
}

export interface Member extends Person {
  /** The person has mentioned the bot or named an agent here. */
  participant: boolean;
  hinted: boolean;
}

/** One message of the transcript. */
export interface Entry {
  n: number;
  at: number;
  /** `context` was not said to the room, and perhaps by a bot or someone not allowed. `room` is Roomful itself. */
  from: 'person' | 'agent' | 'context' | 'room';
  name: string;
  text: string;
  /** Its author's latest edit, if one came after an agent had read it. Only a search uses this. */
  editedTo?: string;
  /** The id of the chat message. */
  message?: string;
  thread?: string;
  aside?: boolean;
  /** Who an agent handed over to, or whom a message from outside was sent to. */
  next?: string[];
  done?: boolean;
  /** An agent's turn ended before it had finished writing this. */
  cutOff?: boolean;
  /** The turn that an agent's entry came from. */
  turn?: number;
  files?: SavedFile[];
  quoted?: Quoted;
  /** As in `Message`. */
  pasted?: number;
  /** The seat in whose terminal this was said, and whose session therefore has it. */
  terminal?: string;
  /** Said in this attempt of a race, whose turns alone read it. */
  attempt?: number;
}

/** A file in the room's own folder. */
export interface SavedFile {
  name: string;
  /** Where agents find the file. For an agent's own file, the host's name for its copy. */
  path: string;
  /** The media type, if the content is an image that models can read. */
  image?: string;
  /** As in `Attachment`. */
  description?: string;
}

/** Who speaks next, and what that is decided from. */
export interface Floor {
  queue: QueueItem[];
  paused: boolean;
  hold?: Hold;
  /** The post that asks about the hold, or that says Finished. */
  question?: number;
  idle: boolean;
  /** Finished turns since a person last gave direction. */
  run: number;
  /** Whether the last direction named agents. */
  named: boolean;
  lastSpeaker?: string;
  /** For `reactive`: who has spoken, the latest last, and whom the last message's prose names. */
  spoke?: string[];
  mentioned?: string[];
  /** Agents that have said `[DONE]` since the last direction. */
  finished?: string[];
  /** Where the last reply said `[DONE]`, until the floor has moved on. */
  doneIn?: Place;
  /** For `free-form`: passes in a row. */
  passes?: number;
  /** What a panel has produced, held back until its last turn ends. */
  answers?: PanelAnswer[];
  failures?: FailedTurn[];
  budgetFrom?: BudgetMark;
  /** Messages that gave direction after the running turn got its prompt. */
  interjections: { entry: number; person: string; attempt?: number }[];
  /** At most one for each person. */
  offers: UnsentMessage[];
  /** Whose answer last arrived too late for a request, and when. */
  lateAnswer?: { by: string; at: number };
  /** Work was stopped, and no turn has begun since. */
  cutOff?: boolean;
  /** Why people have the floor, when they do. */
  rest: string;
  /** The last routing decision, in words. */
  why: string;
}

/** Who asked for a piece of work, and where the answer belongs. */
export interface Origin {
  asker: Person;
  place: Place;
}

export type QueueItem = Call | WaitForPerson;

/** The `seat` of a call for which the `reactive` mode has yet to pick an agent. */
export const UNPICKED = '';

/** A turn that waits in the queue. */
export interface Call extends Origin {
  kind: 'call';
  seat: string;
  by: 'person' | 'agent' | 'mode';
  /** What has been tried already, when the room runs this turn again by itself. */
  again?: (Failure['kind'] | 'restart')[];
  /** What this try leaves out. If it finishes, the seat's later prompts do too. */
  withheld?: WithheldRange;
  /** The messages that asked for this turn. If they are all deleted, so is the call. */
  because?: number[];
  /** The turn runs together with the panel calls beside it in the queue. */
  panel?: boolean;
  /** The turn takes the running flow's step. */
  step?: boolean;
  /** The turn works on this attempt of a race, or is its judge's. Neither reply is posted. */
  attempt?: number;
  judges?: boolean;
  /** The turn's access, where that is stricter than its seat's. */
  access?: Access;
  /** Others who asked for this turn too. One of them pays if `asker` is at their daily budget. */
  others?: Person[];
  /** The last try was stopped at a budget, or at the `limit` of a turn that reports no usage. */
  cut?: 'budget' | 'limit';
  /** How often Continue has doubled the turn's `limit`. */
  doubled?: number;
  /** The last try was ended while it waited for an answer, which has come. */
  resumed?: boolean;
  /** The turn only writes the text of a commit or a pull request. It is never queued, and its reply is not posted. */
  describes?: TextRequest;
}

interface PanelAnswer {
  call: Call;
  turn: number;
  text: string;
  footer: string;
  cutOff?: boolean;
  files?: string[];
}

/** A failure that needs a person. */
export interface FailedTurn {
  call: Call;
  text: string;
  detail?: string;
}

export interface WaitForPerson extends Origin {
  kind: 'wait';
  by: 'agent';
  /** The agent that wants the answer. */
  seat: string;
  /** Who is to answer. If absent, anyone allowed may. */
  person?: Person;
  pinged: boolean;
  /** The post in the channel that pinged them, under which they may answer. */
  message?: string;
}

/** Why the queue does not move until a person acts. */
export type Hold =
  | { kind: 'wait'; wait: WaitForPerson }
  /** With `retryAt`, the turns wait for a quota. `spares` can be given the seat. */
  | { kind: 'failed'; calls: Call[]; retryAt?: number; spares?: Seat[] }
  | { kind: 'cap' }
  /** A turn is parked until its questions or its plan are answered. */
  | { kind: 'inquiry' }
  | BudgetHold
  /** The check waits for an approval, or is `failing` with no agent left to send it to. */
  | ({ kind: 'check'; failing?: boolean } & Origin)
  /** With `redo`, Retry takes the flow's step from its beginning. */
  | { kind: 'flow'; redo?: boolean };

/** A message that woke nobody, and that Send to agents can still send. */
export interface UnsentMessage extends Origin {
  entry: number;
  /** Empty where the room's mode picks. */
  seats: string[];
  /** The public notice, for a message that came too late to run. */
  post?: number;
}

export interface Turn {
  n: number;
  call: Call;
  access: Access;
  startedAt: number;
  /** The end of a wait for a throttle, or for the room's `delay`. */
  notBefore?: number;
  /** Set just before the prompt goes out: from then on the turn may have had effects. */
  dispatched?: { upTo: number; briefed: string[] };
  /** The seat's `picked` when the turn was dispatched. */
  model?: string;
  /** The version of the files when the turn was dispatched. */
  before?: string;
  /** One of the turn's requests was allowed. */
  allowed?: boolean;
  /** People have been pinged for one of the turn's requests. */
  asked?: boolean;
  /** The turn's own progress message, which only earlier releases posted. */
  progress?: number;
  /** The UTC day whose budgets the turn counts against. */
  day?: string;
  /** The turn's total so far. */
  usage?: Usage;
  /** How long after its start that was reported. */
  reportedAfterMs?: number;
  limit?: TurnLimit;
  /** How long after its start a person last answered one of the turn's requests. */
  answeredAfterMs?: number;
  /** Entries that the turn got as an answer, and so must not be steered into it. */
  told?: number[];
  /** Whose messages the turn took in while it ran. */
  steeredBy?: Person[];
}

export interface PendingApproval {
  /** 0 for a request of the task that runs `setup` or the check. */
  turn: number;
  task?: number;
  id: string;
  request: PermissionRequest;
  post: number;
  deadline: number;
}

/** The `seat` of a grant that holds for the whole room. No seat can have this name. */
export const ROOM_WIDE = '';

export interface Grant {
  seat: string;
  covers: string;
  /** A host was refused, and is not asked for again. */
  denied?: boolean;
}

export interface SeatUsage extends Charged {
  seat: string;
}

export type Task = { id: number } & TaskSpec;

export type TaskSpec =
  /** With `context`, the files are someone else's, and `sender` only brought them. */
  | { op: 'fetch'; entry: number; place: Place; sender: Person; attachments: Attachment[]; context?: true }
  | { op: 'collect'; seat: string; place: Place; paths: string[]; asker?: Person }
  | { op: 'discard'; copy: string }
  /** For a deleted message: `redact` takes it out of the store, and `erase` its files and sessions off the host. */
  | { op: 'redact'; entry: number }
  | { op: 'erase'; seats: string[] }
  | RememberTask
  /** Lasts as long as the room's `takeover`. */
  | { op: 'takeover' }
  | WorkspaceTask;

/** Tasks that remove what the room has stored, and leave its folder alone. */
export const REMOVAL_TASKS: Task['op'][] = ['discard', 'redact', 'erase'];

/** A file to post. Its bytes are read when it is sent, so they are never in the log. */
export type FileRef = Omit<Upload, 'content'> & {
  kind: 'file';
  source: { copy: string } | { text: string } | { transcript: ExportFormat };
};

/** Something to send to the platform. Posts go out in order; the rest wait only for the posts before them. */
export type OutboxItem = { id: number } & OutboxAction;

export type OutboxAction =
  /** A reply waits for the checkpoint of its `turn`, whose changes go in its footer. */
  | {
      op: 'post';
      place: Place;
      view: View | FileRef;
      at: number;
      keep?: boolean;
      seat?: string;
      /** The log has the post's words already, as a message, a note or a settled question. */
      echo?: boolean;
      /** The question whose words this post shows again, without the buttons. */
      repeats?: number;
      /** This post says that another was lost. */
      loss?: boolean;
      turn?: number;
    }
  /** The post's last edit. With `echo`, the log has its words already, as notes. One that `quotes` an entry goes with it. */
  | { op: 'settle'; post: number; panel: BotMessage; echo?: boolean; quotes?: number }
  | { op: 'edit'; post: number; panel: BotMessage }
  | { op: 'remove'; post: number }
  | { op: 'react'; place: Place; message: string }
  /** A question's copy for an approver, and its outcome. These wait only for each other, and hold up nothing else. */
  | { op: 'direct'; question: number; to: Person; view: BotMessage; at: number; evidence?: Evidence }
  | { op: 'settle-direct'; copy: number; panel: BotMessage };

export interface ShownPost {
  post: number;
  place: Place;
  message: string;
  question?: boolean;
  /** The post is settled, and repeats this entry. */
  quotes?: number;
}

export function seatOf(state: RoomState, name: string): Seat | undefined {
  return state.seats.find((seat) => seat.name === name);
}

/** A level that is only declared keeps nothing from writing. */
export function mayWrite(state: RoomState, { access, call }: Turn): boolean {
  return access !== 'read-only' || !seatOf(state, call.seat)?.enforced;
}

export function memoryOf(state: RoomState, seat: string): SeatMemory {
  const memory = state.memories.find((each) => each.seat === seat) ?? { seat, seen: 0, briefed: [] };
  const folder = folderOf(state, seat);
  return (memory.attempt ?? 0) === folder ? memory : { ...withoutSession(memory), attempt: folder };
}

export function withoutSession(memory: SeatMemory): SeatMemory {
  const { session: _, version: __, ...lasting } = memory;
  return { ...lasting, seen: 0, briefed: [] };
}

export function turnOf(state: RoomState, n: number): Turn | undefined {
  return state.turns.find((turn) => turn.n === n);
}

/** Where a post of the bot's ended up, which is the room's own place if its thread refused it. */
export function placeOfPost({ shown, place }: RoomState, post: number): Place {
  return shown.find((each) => each.post === post)?.place ?? place;
}

export function hasSession(state: RoomState, seat: string): boolean {
  const { session, briefed } = memoryOf(state, seat);
  return seatOf(state, seat)?.sessions === true && session !== undefined && briefed.length > 0;
}
