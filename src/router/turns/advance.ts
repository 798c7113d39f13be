import type { Draft } from '../draft.ts';
import { runningFlow } from '../flows/flow.ts';
import { advanceFlow } from '../flows/steps.ts';
import { closeJob } from '../jobs/closing.ts';
import { beginRound, endRound, limitAccess } from '../pull-requests/follow-up/rounds.ts';
import { closeInquiriesOfRemoved, holdForAnswers, isPanelUnfinished } from '../questions/parked-turns.ts';
import { followRace } from '../race/follow.ts';
import { openRace } from '../race/state.ts';
import type { Call, RoomState, WaitForPerson } from '../state.ts';
import { count } from '../text/format.ts';
import { startCheck } from '../workspace/checks.ts';
import { startGitStatus } from '../workspace/commit-and-push.ts';
import { letOthersAhead, pauseAtBudget, reachedBudget, releaseIfFreed } from './budget-holds.ts';
import { beginTurn, closePanel, holdFloor, releaseHold } from './floor.ts';
import { nameInQueue, nextCalls } from './queue.ts';

/** Gives the floor to the head of the queue, if nothing holds it. Every decision ends with this. */
export function advance(draft: Draft): void {
  closeInquiriesOfRemoved(draft);
  followRace(draft);
  const { open, turns, settings } = draft.state;
  // An attempt of a race does not wait for the others' turns.
  if (!open || (turns.length > 0 && !openRace(draft.state))) return;
  if (!isPanelUnfinished(draft.state)) closePanel(draft);
  releaseIfFreed(draft);
  letOthersAhead(draft);
  holdForAnswers(draft);
  afterAgents(draft);
  limitAccess(draft);
  const { queue, hold, paused, run } = draft.floor;
  const [head] = queue;
  if (hold || paused || !head) return;
  if (head.kind === 'wait') return beginWait(draft, head);

  const calls = nextCalls(draft.state, head);
  if (calls.length === 0) {
    draft.changeFloor({ queue: [], why: 'No other agent is left to react, so people have the floor.' });
    return afterAgents(draft);
  }
  const reached = reachedBudget(draft, head.asker);
  if (reached) return pauseAtBudget(draft, head, reached);
  if (run >= settings.maxTurns) return pauseAtCap(draft, head);
  releaseHold(draft, 'went on');
  draft.changeFloor({ queue: queue.slice(calls.length), idle: false, doneIn: null, cutOff: null });
  if (turns.length === 0) draft.changeFloor({ interjections: [] });
  for (const call of calls) beginTurn(draft, call, run > 0 ? settings.delayMs : undefined);
}

/** Starts what follows when the agents have finished: a flow's next step, the check, the Commit question, or the job's end. */
function afterAgents(draft: Draft): void {
  const isQuiet = (): boolean => {
    const { hold, paused, queue } = draft.floor;
    const isFree = draft.state.work.due?.held ? hold?.kind !== 'check' : !hold && queue.length === 0;
    return isFree && !paused && draft.state.tasks.length === 0;
  };
  for (let running = runningFlow(draft.state); running; running = runningFlow(draft.state)) {
    if (!isQuiet() || !advanceFlow(draft, running)) return followRace(draft);
  }
  const { due } = draft.state.work;
  if (!isQuiet() || (due && isCheckDue(draft.state) && startCheck(draft, due))) return;
  draft.changeWork({ due: null });
  if (due && startGitStatus(draft, due, !due.quiet)) return;
  endRound(draft);
  closeJob(draft);
  beginRound(draft);
}

/** A command such as undo starts no check, and nor does the turn that describes its result, unless that changes a file. */
function isCheckDue({ work, turnsBegun }: RoomState): boolean {
  return !work.due?.quiet || work.checkpoints?.at(-1)?.turn === turnsBegun;
}

function pauseAtCap(draft: Draft, next: Call): void {
  const text =
    `Paused: the agents have taken ${count(draft.floor.run, 'turn')} since anyone gave direction, which is this ` +
    `room's \`max_turns\`. Next is ${nameInQueue(next)}. Continue, or say what to do.`;
  holdFloor(draft, next, text, { kind: 'cap' }, 'proceed');
}

function beginWait(draft: Draft, wait: WaitForPerson): void {
  const queue = draft.floor.queue.slice(1);
  draft.changeFloor({ hold: { kind: 'wait', wait }, queue, interjections: [], doneIn: null });
  if (wait.pinged) return;
  draft.postNotice(wait.place, `${wait.seat} is waiting for your answer.`, { ping: [wait.person ?? wait.asker] });
}
