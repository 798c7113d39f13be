import { hasTask } from '../activity.ts';
import type { Draft } from '../draft.ts';
import { type RunningFlow, runningFlow } from '../flows/flow.ts';
import type { Call } from '../state.ts';
import { calls } from '../turns/queue.ts';
import { checkAttempt } from './attempts.ts';
import { changeRace } from './change.ts';
import { beginJudging } from './judge.ts';
import { closeRace, showResult } from './question.ts';
import { isUnderWay, openRace, type Race } from './state.ts';
import { attemptOfTask, isRaceTask } from './tasks.ts';

/**
 * Starts whatever the race lacks: an attempt's next task or turn, the judge, or the question. It goes by the state alone,
 * so a restart, a budget or a deleted message needs no rule of its own here.
 */
export function followRace(draft: Draft): void {
  const { race, open, work } = draft.state;
  if (!race) return;
  if (!open) {
    draft.dropTasks('show-attempts');
    if (race.discarded || work.away || hasRaceTask(draft)) return;
    changeRace(draft, { discarded: true });
    return void draft.startTask({ op: 'discard-attempts' });
  }
  if (race.discarded) changeRace(draft, { discarded: null });
  const running = runningFlow(draft.state);
  if (openRace(draft.state) && !running) closeRace(draft, 'the flow has ended');
  if (running && openRace(draft.state)?.stage.kind === 'running') runAttempts(draft, running, race);
  const judge = running?.step.race?.judge;
  if (running && judge && openRace(draft.state)?.stage.kind === 'judging' && !hasCall(draft, ({ judges }) => judges))
    queue(draft, running, judge, { judges: true, access: 'read-only' });
  if (!hasRaceTask(draft)) showResult(draft);
}

function runAttempts(draft: Draft, running: RunningFlow, { attempts, forked }: Race): void {
  if (!forked && attempts.some(isUnderWay)) {
    if (!hasTask(draft.state, 'fork')) draft.startTask({ op: 'fork', attempts: attempts.map(({ n }) => n) });
    return;
  }
  for (const attempt of attempts) {
    const { n, seat, stage } = attempt;
    if (draft.state.tasks.some((task) => attemptOfTask(task) === n) || hasCall(draft, (call) => call.attempt === n))
      continue;
    if (stage.kind === 'preparing') draft.startTask({ op: 'prepare-attempt', attempt: n });
    else if (stage.kind === 'working')
      queue(draft, running, seat, { step: true, attempt: n, access: running.step.access });
    else if (stage.kind === 'checking') checkAttempt(draft, attempt, running.progress);
  }
  if (!draft.state.race?.attempts.some(isUnderWay)) beginJudging(draft, running);
}

function queue(draft: Draft, { progress }: RunningFlow, seat: string, extra: Partial<Call>): void {
  const added = calls([seat], 'mode', progress).map((call) => ({ ...call, ...extra }));
  draft.changeFloor({ queue: [...draft.floor.queue, ...added] });
}

function hasCall({ state: { turns, floor } }: Draft, matches: (call: Call) => boolean | undefined): boolean {
  return [...turns.map(({ call }) => call), ...floor.queue].some((item) => item.kind === 'call' && matches(item));
}

/** Reading the diffs changes nothing that the result shows. */
function hasRaceTask({ state }: Draft): boolean {
  return state.tasks.some((task) => isRaceTask(task) && task.op !== 'show-attempts');
}
