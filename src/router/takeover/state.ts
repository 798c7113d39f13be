import type { TurnNotes } from '../memory/channel-note.ts';
import type { Usage } from '../model/agent.ts';
import type { Person } from '../model/chat.ts';
import type { DatedUsage } from '../model/usage.ts';
import type { RoomState, Task } from '../state.ts';

/** A person has a seat's CLI in a terminal. The room is paused, and has the task `takeover`, for as long as this lasts. */
export type Takeover = {
  by: Person;
  seat: string;
  /** The process of `roomful takeover`. A pid is reused, but not together with `began`. */
  holder: { pid: number; began: string };
  /** The room stays paused afterwards. */
  staysPaused: boolean;
} & TakeoverStage;

export type TakeoverStage =
  /** The work that was under way is finishing. */
  | { stage: 'waiting' }
  /** The host is making the CLI's folder ready. From here on, the room leaves its files and sessions alone. */
  | { stage: 'opening' }
  | { stage: 'open'; session?: string }
  /** The host is ending the CLI and reading its session. `why` is a whole sentence. */
  | { stage: 'closing'; why: string; session?: string; wasOpen: boolean };

/** What the CLI's session files have gained in a terminal. */
export interface TerminalRecord {
  messages: TerminalMessage[];
  /** How many earlier messages were past the limit. */
  omitted: number;
  /** The session in which something was said last. */
  session?: string;
  /** Absent if the model was not called, or that is not known. */
  usage?: Usage;
  /** Why some or all of it could not be read. */
  problem?: string;
}

export interface TerminalMessage {
  from: 'person' | 'agent';
  text: string;
}

export type TakeoverInput = { type: 'takeover' } & (
  | ({ step: 'asked' } & Pick<Takeover, 'by' | 'seat' | 'holder'>)
  /** What the CLI is about to be given. */
  | { step: 'read'; memory: TurnNotes; version?: string }
  | { step: 'opened' }
  | { step: 'not-opened'; problem: string }
  /** The holder has handed back or, if it is `lost`, has ended without doing so. */
  | { step: 'left'; pid: number; lost?: boolean }
  /** `version` is that of the files, in a repository with no worktree. */
  | { step: 'closed'; record: TerminalRecord; version?: string }
);

export type TakeoverEvent =
  | { type: 'takeover'; takeover: Takeover }
  /** `text` is what the holder prints. Usage takes a turn's number, which is its key in the ledger. */
  | { type: 'handed-back'; text: string; usage?: DatedUsage; session?: string };

/** These touch neither the room's folder nor its sessions. */
const BESIDE_A_TERMINAL: Task['op'][] = ['takeover', 'fetch', 'discard', 'redact', 'review', 'remember'];

/** Whether a task must wait until the room has its folder back. */
export function waitsForHandback(state: RoomState, { op }: Task): boolean {
  return (state.takeover?.stage === 'opening' || terminalHasFolder(state)) && !BESIDE_A_TERMINAL.includes(op);
}

/** Whether a CLI may be running in a terminal. */
export function terminalHasFolder({ takeover }: RoomState): boolean {
  return takeover?.stage === 'open' || (takeover?.stage === 'closing' && takeover.wasOpen);
}

/** What the card says in place of "Paused". */
export function takeoverWords({ takeover }: RoomState): string | undefined {
  if (!takeover) return undefined;
  const { by, seat, stage } = takeover;
  if (stage === 'waiting') return `Paused: ${by.name} is waiting to take over ${seat} in a terminal`;
  return `Paused: ${by.name} has ${seat} in a terminal`;
}
