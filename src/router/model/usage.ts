import type { Person } from './chat.ts';

/** What some turns have used together. The three counts of tokens do not overlap. */
export interface Spent {
  /** Finished turns. */
  turns: number;
  input: number;
  cached: number;
  output: number;
  /** The known part of the cost. The last four counts say what it leaves out. */
  usd: number;
  ms: number;
  /** Turns that used tokens at an unknown price. */
  unpriced: number;
  unpricedTokens: number;
  /** Turns that may have used tokens, and whose CLI gave no counts. */
  unreported: number;
  /** Turns whose counts may lack some model calls, as when a turn was stopped. */
  cutOff: number;
}

export const NOTHING_SPENT: Spent = {
  turns: 0,
  input: 0,
  cached: 0,
  output: 0,
  usd: 0,
  ms: 0,
  unpriced: 0,
  unpricedTokens: 0,
  unreported: 0,
  cutOff: 0,
};

/** One turn, as budgets and reports see it. */
export interface TurnUsage extends Spent {
  room: string;
  turn: number;
  /** The agent's name in the config. */
  agent: string;
  /** Who asked for the turn. */
  person: Person;
  /** A workspace's name, or the folder of a room that was opened from the host's shell. */
  workspace?: string;
  /** The attempt of a race that the turn worked on. */
  attempt?: number;
  platform: string;
  channel: string;
}

export function idOf({ room, turn }: TurnUsage): string {
  return `${room}/${turn}`;
}

export interface DatedUsage {
  /** The UTC day on which the turn began. */
  day: string;
  used: TurnUsage;
}

export const DAY_MS = 86_400_000;

export function nextMidnight(day: string): number {
  return Date.parse(day) + DAY_MS;
}

/** The UTC day of a time, as `2026-03-01`. */
export function dayOf(at: number): string {
  return new Date(at).toISOString().slice(0, 10);
}
