import type { Person } from './chat.ts';

/** Who was asked a question that only an approver can answer, where its asker is none. */
export interface Route {
  post: number;
  /** Approvers who can see the question in its place. */
  present: Person[];
  copies: DirectCopy[];
  /** The ids of the people who, as the room was last told, have the question. */
  told: string[];
}

/** A question's copy in a direct message. `item` is the outbox item that sends it. */
export interface DirectCopy {
  item: number;
  to: Person;
  refused?: boolean;
}

/** The approvers of a room's workspace, in the order in which they should be asked. */
export interface FoundApprovers {
  /** Those who can see the question's place, and those who cannot or are not known to. */
  present: Person[];
  absent: Person[];
  /** The ids of people who have the question, and are no longer approvers. */
  removed: string[];
}

/** What goes ahead of a copy, in place of what the room shows. It is read when it is sent, so it is never in the log. */
export interface Evidence {
  /** The room's changes, if they are still this version. */
  diff?: { version?: string };
  /** The post that asks about a plan, which goes ahead if it is a file. */
  plan?: number;
  /** Paths in the room's folder. */
  outputs?: string[];
  /** The last replies of these seats up to an entry: one for each time that a seat is listed. */
  replies?: { seats: string[]; upTo: number };
}

/** How many approvers are pinged in the room, and how many get a direct message. */
export const MAX_PINGED = 3;
export const MAX_COPIES = 5;

/** The people who have the question, or are being sent it. */
export function holdersOf({ present, copies }: Route): Person[] {
  return [...present, ...copies.filter(({ refused }) => !refused).map(({ to }) => to)];
}
