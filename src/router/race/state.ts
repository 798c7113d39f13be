import type { FieldChanges } from '../events.ts';
import type { Access } from '../model/agent.ts';
import type { Person } from '../model/chat.ts';
import type { Spent } from '../model/usage.ts';
import type { Checkout } from '../model/workspace.ts';
import type { WorkspaceState } from '../model/workspace-state.ts';
import type { AttemptReport } from './report.ts';

export const MAX_ATTEMPTS = 8;

/** The room's latest race. */
export interface Race {
  /** The flow's step. */
  step: number;
  attempts: Attempt[];
  stage: RaceStage;
  /** What the room had used when the race began. */
  spentBefore: Spent;
  /** An approver's answer, where the check has no sandbox. */
  check?: 'approved' | 'denied';
  /** The judge's order, best first, or why there is none. It is dropped when an attempt runs again. */
  verdict?: { ranking: { attempt: number; reason: string }[] } | { unranked: string };
  /** The question that shows the result. */
  post?: number;
  /** The room's work before the first pick, on which each attempt builds. */
  before?: WorkspaceState;
}

export type RaceStage =
  | { kind: 'copying' }
  | { kind: 'running' }
  /** `order` has the attempts as the judge knows them: A, B and so on. */
  | { kind: 'judging'; order: number[] }
  /** With `quiet`, a person has just acted, and needs no ping. */
  | { kind: 'offered'; quiet?: boolean }
  /** A `final` pick can no longer be changed. */
  | { kind: 'picked'; attempt: number; by: Person; final?: boolean }
  | { kind: 'rejected'; by: Person };

export interface Attempt {
  /** Counted through all of the room's races, from 1. It is also the number of the attempt's folder. */
  n: number;
  seat: string;
  /** The agent's name in the config. */
  agent: string;
  stage: AttemptStage;
  checkout?: Checkout;
  /** The version that it began with. */
  base?: string;
  /** Its turns that changed files. */
  turns: { turn: number; access: Access }[];
  report?: AttemptReport;
  /** A failing check has gone back to its author. */
  sentBack?: boolean;
  /** The entry with its author's last reply. */
  reply?: number;
  /** The room's work as it was when the pick moved on from this attempt. */
  work?: WorkspaceState;
}

export type AttemptPhase = 'preparing' | 'working' | 'checking';

export type AttemptStage =
  | { kind: AttemptPhase }
  | { kind: 'finished'; result: AttemptResult }
  /** Retry goes on `at` that phase. `stopped` tells a person's doing from a failure. */
  | { kind: 'halted'; at: AttemptPhase; why: string; stopped?: boolean };

/** `own-tests` passes the check as the attempt left it, and fails with the original tests. */
export type AttemptResult = 'passed' | 'own-tests' | 'failed' | 'unchecked' | 'unchanged';

export type RaceEvent =
  | { type: 'race'; race?: Race }
  | { type: 'race-changed'; change: FieldChanges<Race> }
  | { type: 'attempt'; n: number; change: FieldChanges<Attempt> };
