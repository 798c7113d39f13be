import type { Draft } from '../draft.ts';
import { addNote } from '../jobs/job.ts';
import { seatOf, type Turn } from '../state.ts';
import { beginTurn, endTurn } from '../turns/floor.ts';
import { isAskingVerdict, runningFlow } from './flow.ts';
import { reviewerFor, sharedSeats } from './reviewers.ts';

/**
 * Hands a turn that is about to get its prompt to a second seat, if it would review in its author's session. Only a flow
 * that an earlier release stored has such a step. Returns whether it did.
 */
export function moveToReviewer(draft: Draft, turn: Turn): boolean {
  const { settings, seats } = draft.state;
  const running = turn.call.step ? runningFlow(draft.state) : undefined;
  const author = seatOf(draft.state, turn.call.seat);
  if (!running || !author || isAskingVerdict(running.progress)) return false;
  const { flow, progress, step } = running;
  if (!sharedSeats(flow, progress.step).includes(author.name)) return false;

  const reviewer = reviewerFor(author, flow, progress.step, seats);
  if (!seats.includes(reviewer)) draft.emit({ type: 'configured', settings, seats: [...seats, reviewer] });
  draft.emit({ type: 'reseated', step: progress.step, from: author.name, to: reviewer.name });
  endTurn(draft, turn, { outcome: 'put-off' });
  beginTurn(draft, { ...turn.call, seat: reviewer.name });
  addNote(draft, turn.call.place, `${reviewer.name} takes step ${step.name}, so that the review has its own session.`);
  return true;
}
