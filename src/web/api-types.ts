import type { RaceView } from '../export/race-view.ts';
import type { Transcript, TranscriptMessage, TranscriptTurn } from '../export/transcript.ts';
import type { FindingsView } from '../router/findings/view.ts';
import type { ChecklistItem } from '../router/model/agent.ts';
import type { Place } from '../router/model/chat.ts';
import type { RoomPullRequest } from '../router/model/pull-request.ts';
import type { BotMessage, Button } from '../router/model/views.ts';
import type { Attention, QuestionKind } from '../router/questions/open-questions.ts';

export const MAX_BODY_BYTES = 1024 * 1024;
export const TOO_LARGE = 'That is more than the limit of 1 MB. Put long text in a file, and name the file.';

// What the control API sends. A field here can never be taken away.

export interface BotStatus {
  pid: number;
  /** `background` and `terminal` bots connect to no chat platform, and give way to a `service`. */
  kind: 'service' | 'background' | 'terminal' | 'demo';
  configFile: string;
  platforms: string[];
  /** A turn or a task is under way in some room, other than a turn that waits for an answer. */
  busy: boolean;
  stopping: boolean;
  /** It starts no new turn, and stops once `waitingFor` is empty. An earlier release sends neither. */
  draining?: boolean;
  waitingFor?: { room: string; what: string }[];
  /** How many event streams are open. */
  readers: number;
  agents: { name: string; type: string; access: string }[];
  teams: string[];
  /** With workers, theirs, which have no `path` here. */
  workspaces: { name: string; path?: string }[];
  /** What a room gets if nothing is chosen. */
  defaults: { agents: string[]; workspace?: string };
}

export interface RoomSummary {
  id: string;
  /** How far its log has got. Follow the room after this to see what comes next. */
  n: number;
  topic: string;
  place: Place;
  open: boolean;
  /** `attention`: the room needs a person's decision. `waiting`: an agent has asked a person something. */
  status: 'working' | 'attention' | 'waiting' | 'paused' | 'resting' | 'ended';
  /** What the decision is about. */
  attention?: Attention;
  /** What people can answer now, the most pressing first, each with the notice that asks it. */
  openQuestions: { kind: QuestionKind; label: string; notice: number; followsWork?: boolean }[];
  /** Who has which agent in a terminal. The room is paused meanwhile. */
  takeover?: { by: string; agent: string };
  /** Its last work was stopped, or the room ended during it. */
  cutOff?: boolean;
  /** The last routing decision, in words. */
  why: string;
  /** A turn that is `asking` waits for an answer to its questions or its plan. `attempt` is as in a turn. */
  speaking: { turn: number; agent: string; startedAt: string; asking?: boolean; attempt?: number }[];
  queue: string[];
  /** The turns that wait for an approval, with the notice that asks for it. */
  approvals: { turn: number; notice: number }[];
  card: { title: string; text: string; buttons: Button[] };
  mode: string;
  /** It has a `step`, in words, until it has an `outcome`. One that was to change files can be done and `unchanged`. */
  flow?: {
    name: string;
    step?: string;
    outcome?: 'done' | 'unapproved' | 'rejected' | 'stopped';
    unchanged?: boolean;
    /** A loop has stopped at its cap without its reviewer's approval, and no person has passed a gate since. */
    unapproved?: boolean;
  };
  /** Absent until a step of its flow has reviewed. */
  findings?: FindingsView;
  /** Its latest race. */
  race?: RaceView;
  workspace?: string;
  folder?: string;
  /** Where its agents work, on their host, and its own branch there. */
  checkout?: { folder: string; branch?: string };
  /** The check's last result. `current` is false once the files have changed. */
  check?: { passed: boolean; current: boolean };
  /** The pull request that it has opened, works on or reviews. */
  pullRequest?: Pick<RoomPullRequest, 'number' | 'url' | 'base' | 'branch'> & Partial<Pick<RoomPullRequest, 'state'>>;
  activeAt: string;
  agents: (Transcript['agents'][number] & { displayName?: string })[];
  /** These include what its running turns have reported so far. */
  totals: Transcript['totals'];
}

export interface SearchResult {
  /** `match` is part of the message `n`. It is absent if the words are in no message, as when they are a name. */
  rooms: (RoomSummary & { match?: { n: number; name: string; text: string } })[];
  /** How many more rooms have the words. */
  more: number;
}

/** Whether the agents have nothing left to do. A Commit or Push that waits for a person holds no agent up. */
export function agentsAreDone({ status, openQuestions: [question] }: RoomSummary): boolean {
  return status === 'resting' || status === 'ended' || (status === 'attention' && question?.followsWork === true);
}

/** The room's own words. A question is open until it is settled. */
export interface Notice extends Pick<BotMessage, 'title' | 'text' | 'code' | 'buttons'> {
  id: number;
  at: string;
  kind: 'notice' | 'question';
  /** The name of a file that can be fetched by the notice's id. */
  file?: string;
}

export interface RoomMessage extends TranscriptMessage {
  /** For an agent's reply: the name it is shown under, its small print, and the people it waits for. */
  displayName?: string;
  footer?: string;
  ping?: string[];
}

export type RoomChange =
  | ({ type: 'message' } & RoomMessage)
  | { type: 'amended'; n: number; text?: string; files?: string[]; deleted?: true }
  /** The fields of turn `n` that changed. `read` is the last message in its prompt, and `changed` sums up its edits. */
  | ({ type: 'turn'; n: number; read?: number; changed?: string } & Partial<TranscriptTurn>)
  /** A question comes again, with the same id, when its buttons change. */
  | ({ type: 'notice' } & Notice)
  /** The notice's buttons are gone, and `text` and `code` replace it. Without `text` it is gone too. */
  | { type: 'settled'; id: number; text?: string; code?: string };

export interface RoomDetail extends Pick<Transcript, 'messages' | 'turns'> {
  room: RoomSummary;
  notices: Notice[];
  questions: Notice[];
}

export interface PostResult {
  /** Absent if no room was opened, and `answer` then says why. */
  room?: RoomSummary;
  /** The number of the message that was posted. */
  message?: number;
  /** For the caller alone. */
  answer?: BotMessage;
}

export type StreamEvent =
  /** One record of a room's log. */
  | { event: 'changes'; data: { room: string; n: number; changes: RoomChange[] } }
  /** Sent once the changes up to its `n` have been. */
  | { event: 'room'; data: RoomSummary }
  /** All that a running turn has written so far, with its agent's checklist. */
  | {
      event: 'live';
      data: { room: string; turn: number; name: string; text: string; tool?: string; checklist?: ChecklistItem[] };
    }
  /** The bot starts no new turn, and will stop. */
  | { event: 'draining'; data: Record<string, never> }
  /** What was stored before the stream opened has been sent. */
  | { event: 'ready'; data: Record<string, never> };
