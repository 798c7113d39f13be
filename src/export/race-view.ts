import type { Mask } from '../base/secrets/mask.ts';
import type { Batch } from '../router/events.ts';
import type { Changes, Paths } from '../router/model/workspace.ts';
import {
  type Attempt,
  type AttemptPhase,
  type AttemptResult,
  inOrder,
  isUnderWay,
  OF_JUDGE,
  type Race,
  type RaceStage,
  resultOf,
  safePick,
} from '../router/race/state.ts';
import { figureWords, flagWords, reasonOf, stageWords } from '../router/race/words.ts';
import type { Call } from '../router/state.ts';
import { joinWithDots } from '../router/text/format.ts';

/** A race as the control API and the JSON export have it, so a field here can never be taken away. */
export interface RaceView {
  stage: RaceStage['kind'];
  /** As the judge has ranked them, then the rest by their result. */
  attempts: AttemptView[];
  /** It was stopped before it had a result. */
  stopped?: true;
  /** Why the judge has given no ranks. It follows "as". */
  unranked?: string;
  /** While it is offered: the attempt that a script may take, if there is one. */
  safePick?: number;
  picked?: number;
  /** Who picked or rejected. With `unattended`, that person's script did. */
  by?: string;
  unattended?: true;
}

export interface AttemptView {
  n: number;
  seat: string;
  agent: string;
  stage: AttemptPhase | 'finished' | 'stopped' | 'unfinished';
  result?: AttemptResult;
  /** Its stage or result, its figures and its flags, in words. */
  label: string;
  changes?: Pick<Changes, 'files' | 'added' | 'removed' | 'paths'>;
  flags: (Paths & { kind: 'tests' | 'check' | 'own-tests' })[];
  rank?: number;
  reason?: string;
}

export function raceView(race: Race, mask: Mask = (text) => text): RaceView {
  const { stage, verdict, closed } = race;
  const isOffered = stage.kind === 'offered';
  return {
    stage: stage.kind,
    attempts: inOrder(race).map((attempt, index) => {
      const reason = reasonOf(race, attempt);
      return { ...attemptView(attempt, mask), ...(reason !== undefined && { rank: index + 1, reason: mask(reason) }) };
    }),
    ...(isOffered && stage.cut !== undefined && { stopped: true }),
    ...(verdict && 'unranked' in verdict && { unranked: verdict.unranked }),
    ...(isOffered && !closed && { safePick: safePick(race)?.n }),
    ...(stage.kind === 'picked' && { picked: stage.attempt, unattended: stage.unattended }),
    ...('by' in stage && { by: mask(stage.by.name) }),
  };
}

/** The `attempt` of a turn, which its messages have too. */
export function attemptOfCall({ attempt, judges }: Call): number | undefined {
  return judges ? OF_JUDGE : attempt;
}

/** The attempt that a decision has made the room's work. */
export function pickedIn({ events }: Batch): number | undefined {
  for (const event of events) {
    const stage = event.type === 'race-changed' ? event.change.stage : undefined;
    if (stage?.kind === 'picked' && !stage.final) return stage.attempt;
  }
  return undefined;
}

function attemptView(attempt: Attempt, mask: Mask): AttemptView {
  const { n, seat, agent, stage } = attempt;
  // The report of an attempt that is under way is of an earlier turn.
  const report = isUnderWay(attempt) ? undefined : attempt.report;
  const shown = { ...attempt, report };
  const { changes, changedTests, changedCheck, replaced } = report ?? {};
  const result = resultOf(attempt);
  const listed = ({ files, paths }: Paths): Paths => ({ files, paths: paths.map((path) => mask(path)) });
  const flag = (kind: AttemptView['flags'][number]['kind'], paths?: Paths): AttemptView['flags'] =>
    paths ? [{ kind, ...listed(paths) }] : [];
  const halted = stage.kind === 'halted' && stage.stopped ? 'stopped' : 'unfinished';
  return {
    n,
    seat,
    agent,
    stage: stage.kind === 'halted' ? halted : stage.kind,
    result,
    label: mask(joinWithDots(stageWords(attempt), figureWords(shown), flagWords(shown, true))),
    changes: changes && { ...listed(changes), added: changes.added, removed: changes.removed },
    flags: [
      ...flag('tests', changedTests),
      ...flag('check', changedCheck),
      ...flag('own-tests', result === 'own-tests' ? replaced : undefined),
    ],
  };
}
