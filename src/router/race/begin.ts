import type { Draft } from '../draft.ts';
import { type RunningFlow, stepWords } from '../flows/flow.ts';
import { seatOf } from '../state.ts';
import { total } from '../text/format.ts';
import { closeRace } from './question.ts';
import { type Attempt, foldersOf } from './state.ts';

/** Begins the race of a flow's step. `followRace` does the rest. */
export function beginRace(draft: Draft, running: RunningFlow): void {
  const { flow, step, progress } = running;
  closeRace(draft, 'another race has begun');
  const { spent, work } = draft.state;
  const first = foldersOf(draft.state).length;
  const attempts = step.seats.map((seat, index): Attempt => {
    const agent = seatOf(draft.state, seat)?.agent ?? seat;
    return { n: first + index, seat, agent, stage: { kind: 'preparing' }, turns: [] };
  });
  const race = { step: progress.step, attempts, since: draft.now, spentBefore: total(spent), before: work };
  draft.emit({ type: 'race', race: { ...race, stage: { kind: 'running' } } });
  draft.changeFloor({
    why: `Flow ${flow.name} is at ${stepWords(running)}, which ${step.seats.join(', ')} each attempt.`,
  });
}
