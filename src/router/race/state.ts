import type { FieldChanges } from '../events.ts';
import type { Person } from '../model/chat.ts';
import type { Spent } from '../model/usage.ts';
import type { Checkout } from '../model/workspace.ts';
import type { Author, WorkspaceState } from '../model/workspace-state.ts';
import type { RoomState } from '../state.ts';
import type { AttemptReport } from './report.ts';

export const MAX_ATTEMPTS = 8;
/** The `attempt` of the judge's reply, which no agent reads. */
export const OF_JUDGE = 0;
/** The `choice` of a Pick that a script gives in a person's place. It takes the `safePick` of a result that waits. */
export const SAFE_PICK = 0;

/** The room's latest race. */
export interface Race {
  /** The flow's step. */
  step: number;
  attempts: Attempt[];
  stage: RaceStage;
  since: number;
  /** What the room had used when the race began. */
  spentBefore: Spent;
  /** The host has given each attempt a copy of the room's files. */
  forked?: boolean;
  /** The last entry that people wrote to the agents before the result. */
  written?: number;
  /** An approver's answer, where the check has no sandbox. */
  check?: 'approved' | 'denied';
  /** The judge's order, best first, or why there is none. It is dropped when an attempt runs again. */
  verdict?: { ranking: { attempt: number; reason: string }[] } | { unranked: string };
  /** The question that shows the result, and what the race had cost by then, in words. */
  post?: number;
  cost?: string;
  /** The room's work when the race began, on which each attempt builds. */
  before: WorkspaceState;
  /** The attempts can no longer be read or picked. */
  closed?: boolean;
  /** The room has ended, and the worktrees that it was not in have been removed. */
  discarded?: boolean;
}

export type RaceStage =
  | { kind: 'running' }
  /** `order` has the attempts as the judge knows them: A, B and so on. */
  | { kind: 'judging'; order: number[] }
  /** With `cut`, a person has ended the work, in these words, and so nobody is pinged. */
  | { kind: 'offered'; cut?: string }
  /** A `final` pick can no longer be changed. */
  | { kind: 'picked'; attempt: number; by: Person; unattended?: true; final?: boolean }
  | { kind: 'rejected'; by: Person };

export interface Attempt {
  /** Counted through all of the room's races, from 1. It is also the number of the attempt's folder. */
  n: number;
  seat: string;
  /** The agent's name in the config. */
  agent: string;
  /** That agent took the seat when its own ran out of quota. */
  fallback?: true;
  stage: AttemptStage;
  checkout?: Checkout;
  /** The version that it began with. */
  base?: string;
  /** Its turns that changed files. One with `before` could not be recorded. */
  turns: (Author & { before?: string })[];
  report?: AttemptReport;
  /** A failing check has gone back to its author. */
  sentBack?: boolean;
  /** The entry with its author's last reply, and the files that its replies attach. */
  reply?: number;
  files?: string[];
  /** The last entry that its author had been sent by then. */
  read?: number;
  /** The room's work as it was when the pick moved on from this attempt. */
  work?: WorkspaceState;
}

export type AttemptPhase = 'preparing' | 'working' | 'checking';

export type AttemptStage =
  | { kind: AttemptPhase }
  | { kind: 'finished'; result: AttemptResult }
  /** Retry goes on `at` that phase. `stopped` tells a person's doing from a failure. */
  | { kind: 'halted'; at: AttemptPhase; stopped?: boolean };

/** `own-tests` passes the check as the attempt left it, and fails with the original tests. */
export type AttemptResult = 'passed' | 'own-tests' | 'failed' | 'unchecked' | 'unchanged';

export type RaceEvent =
  | { type: 'race'; race: Race }
  | { type: 'race-changed'; change: FieldChanges<Race> }
  | { type: 'attempt'; n: number; change: FieldChanges<Attempt> };

/** The race that the room's flow waits for: nobody has picked or rejected yet. */
export function openRace({ race }: Pick<RoomState, 'race'>): Race | undefined {
  return race && !race.closed && race.stage.kind !== 'picked' && race.stage.kind !== 'rejected' ? race : undefined;
}

export function awaitsPick(state: RoomState): boolean {
  return openRace(state)?.post !== undefined;
}

export function attemptOf({ race }: RoomState, n: number | undefined): Attempt | undefined {
  return race?.attempts.find((attempt) => attempt.n === n);
}

export function pickedAttempt({ race }: Pick<RoomState, 'race'>): Attempt | undefined {
  return race?.attempts.find(({ n }) => race.stage.kind === 'picked' && race.stage.attempt === n);
}

/** The number of the folder that a seat works in, or without one the room. */
export function folderOf(state: RoomState, seat?: string): number {
  return openRace(state)?.attempts.find((attempt) => attempt.seat === seat)?.n ?? state.work.attempt ?? 0;
}

/** The numbers of all folders that the room has had. */
export function foldersOf({ race }: RoomState): number[] {
  return Array.from({ length: (race?.attempts.at(-1)?.n ?? 0) + 1 }, (_, n) => n);
}

export function resultOf({ stage }: Attempt): AttemptResult | undefined {
  return stage.kind === 'finished' ? stage.result : undefined;
}

export function isUnderWay({ stage }: Attempt): boolean {
  return stage.kind !== 'finished' && stage.kind !== 'halted';
}

export function isFlagged({ report, stage }: Attempt): boolean {
  const needsOwnTests = stage.kind === 'finished' && stage.result === 'own-tests';
  return needsOwnTests || (report?.changedTests ?? report?.changedCheck) !== undefined;
}

/** The attempts that the judge is shown. A job that changes tested behaviour leaves only those that need their own tests. */
export function candidatesOf({ attempts }: Race): Attempt[] {
  const best = attempts.filter((each) => resultOf(each) === 'passed' || resultOf(each) === 'unchecked');
  return best.length > 0 ? best : attempts.filter((each) => resultOf(each) === 'own-tests');
}

export function rankingOf({ verdict }: Race): { attempt: number; reason: string }[] | undefined {
  return verdict && 'ranking' in verdict ? verdict.ranking : undefined;
}

/** The attempts in the order in which they are shown: as the judge has ranked them, then the rest by their result. */
export function inOrder(race: Race): Attempt[] {
  const ranked = rankingOf(race)?.map(({ attempt }) => attempt) ?? [];
  const results: (AttemptResult | undefined)[] = ['passed', 'unchecked', 'own-tests', 'failed', 'unchanged', undefined];
  const place = (each: Attempt): number =>
    ranked.includes(each.n) ? ranked.indexOf(each.n) : MAX_ATTEMPTS + results.indexOf(resultOf(each));
  return race.attempts.toSorted((a, b) => place(a) - place(b));
}

/** The attempts that a person may pick now. Those that failed or did not finish are offered if there is no other. */
export function pickable(race: Race): Attempt[] {
  const { stage, closed } = race;
  if (closed || stage.kind === 'rejected' || (stage.kind === 'picked' && stage.final)) return [];
  const changed = inOrder(race).filter((each) => !isUnderWay(each) && each.report?.changes);
  const good = changed.filter((each) => resultOf(each) !== undefined && resultOf(each) !== 'failed');
  const offered = good.length > 0 || stage.kind === 'running' ? good : changed;
  return offered.filter(({ n }) => stage.kind !== 'picked' || stage.attempt !== n);
}

/** What a script may pick in a person's place: the judge's first that is not flagged, or else the only candidate. */
export function safePick(race: Race): Attempt | undefined {
  const candidates = candidatesOf(race);
  if (race.check === 'denied' || (candidates.length > 1 && !rankingOf(race))) return undefined;
  return inOrder(race).find((each) => candidates.includes(each) && !isFlagged(each));
}
