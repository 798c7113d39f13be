import type { Failure, Usage } from './agent.ts';
import type { Place } from './chat.ts';
import type { Settings } from './settings.ts';
import type { Choices, Entry, Errand, Floor, Grant, Member, Request, Seat, Turn } from './state.ts';

/**
 * What the log stores, so a shape here can gain optional fields but never change. Events hold outcomes, not causes:
 * a change to the routing rules cannot alter how an old log replays.
 */
export type RoomEvent =
  | Opened
  | { type: 'configured'; settings: Settings; seats: Seat[] }
  | { type: 'titled'; topic: string }
  | { type: 'ended'; by?: string }
  | { type: 'reopened' }
  | { type: 'said'; entry: Entry }
  | { type: 'member'; member: Member }
  /** Only the fields that changed; `null` clears one. */
  | { type: 'floor'; change: FloorChange }
  | { type: 'turn-began'; turn: Turn }
  | { type: 'turn-dispatched'; turn: number; upTo: number; briefed: string[] }
  | { type: 'turn-shown'; turn: number; post: number }
  | TurnEnded
  /** Without an id, the seat starts afresh. */
  | { type: 'session'; seat: string; id?: string }
  | { type: 'requested'; request: Request }
  | { type: 'answered'; turn: number; id: string; allow: boolean; reason: string }
  | { type: 'granted'; grant: Grant }
  | { type: 'owed'; errand: Errand }
  | { type: 'delivered'; errand: number; message?: string; refusal?: string }
  | { type: 'card'; post: number; drawn: string };

export interface Opened {
  type: 'opened';
  id: string;
  place: Place;
  /** When the opening message was sent, which is earlier than the event if the bot was away. */
  since: number;
  topic: string;
  choices: Choices;
  settings: Settings;
  seats: Seat[];
}

export interface TurnEnded {
  type: 'turn-ended';
  turn: number;
  seat: string;
  outcome: 'finished' | 'failed' | 'stopped' | 'lost';
  ms: number;
  usage?: Usage;
  failure?: Failure;
  /** The transcript entry that holds its reply. */
  entry?: number;
}

export type FloorChange = { [Key in keyof Floor]?: Floor[Key] | (undefined extends Floor[Key] ? null : never) };

/** The events of one decision, stored in one write. */
export interface Batch {
  at: number;
  /** Names the message, command or click behind it, so that a repeat is recognised. */
  cause?: string;
  events: RoomEvent[];
}
