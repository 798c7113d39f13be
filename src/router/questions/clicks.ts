import { onCommand } from '../commands/handlers.ts';
import { postWholeQuestion } from '../commands/status.ts';
import type { Draft } from '../draft.ts';
import { onGateClick } from '../flows/gates.ts';
import { stop } from '../lifecycle.ts';
import { applyDirection } from '../messages/person-message.ts';
import { type ButtonAction, UNATTENDED, WITHOUT_HISTORY } from '../model/buttons.ts';
import type { Person } from '../model/chat.ts';
import { turnOf } from '../state.ts';
import { usedBy } from '../turns/budget.ts';
import { giveSeat } from '../turns/failures.ts';
import { postTranscript } from '../turns/file-posts.ts';
import { releaseHold, requeue } from '../turns/floor.ts';
import { withholdHistory } from '../turns/refused-prompts.ts';
import { onCheckVerdict } from '../workspace/checks.ts';
import { onShipClick } from '../workspace/commit-and-push.ts';
import { onUndoClick } from '../workspace/undo.ts';
import { onStrandedClick } from '../workspace/worker-assignment.ts';
import { onFileVerdict } from './held-files.ts';
import { onRequestVerdict } from './permissions.ts';

const TOO_LATE = 'That has been settled already, so nothing changed.';

export function onClick(draft: Draft, { verb, ref, choice = 0 }: ButtonAction, by: Person): void {
  const { requests, turns, open, place: home } = draft.state;
  const { question, offers, hold } = draft.floor;
  if (verb === 'transcript') return postTranscript(draft, home, 'md');
  if (!open && verb !== 'resume') return draft.replyPrivately('That room has ended, so nothing changed.');
  const place = turns[0]?.call.place ?? (hold?.kind === 'failed' ? hold.calls[0]?.place : undefined) ?? home;

  if (verb === 'approve' || verb === 'allow' || verb === 'turn' || verb === 'deny') {
    if (verb !== 'turn' && hold?.kind === 'check' && !hold.failing && ref === question)
      return onCheckVerdict(draft, hold, verb, by);
    const file = draft.state.heldFiles.find(({ post }) => post === ref);
    if (file) return onFileVerdict(draft, file, verb !== 'deny', by);
    const pending = requests.find(({ post }) => post === ref);
    return pending ? onRequestVerdict(draft, pending, verb, by, choice === UNATTENDED) : draft.replyPrivately(TOO_LATE);
  }
  if (verb === 'pass' || verb === 'revise' || verb === 'reject')
    return onGateClick(draft, verb, ref, by) ? undefined : draft.replyPrivately(TOO_LATE);
  if (verb === 'commit' || verb === 'push')
    return onShipClick(draft, verb, ref, by) ? undefined : draft.replyPrivately(TOO_LATE);
  if (verb === 'confirm' || verb === 'dismiss')
    return onUndoClick(draft, verb, ref, by) ? undefined : draft.replyPrivately(TOO_LATE);
  if (verb === 'wait' || verb === 'move')
    return onStrandedClick(draft, verb, ref, by) ? undefined : draft.replyPrivately(TOO_LATE);
  if (verb === 'show' && ref === undefined) return onCommand(draft, { name: 'status' }, by, place);
  if (verb === 'show')
    return ref !== undefined && postWholeQuestion(draft, ref) ? undefined : draft.replyPrivately(TOO_LATE);
  if (verb === 'send') {
    const offer = offers.find(({ entry }) => entry === ref);
    if (!offer) return draft.replyPrivately('The agents have been woken since, and have that message.');
    draft.tellAgents(
      `${by.name} asks you to act on what ${offer.asker.name} wrote above, although it is marked as an aside.`,
    );
    const seats = offer.seats.length > 0 ? offer.seats : turns.map(({ call }) => call.seat);
    return applyDirection(
      draft,
      { ...offer, seats },
      false,
      `${by.name} sent ${offer.asker.name}'s message to the agents.`,
    );
  }
  if (verb === 'cancel')
    return ref !== undefined && turnOf(draft.state, ref) ? stop(draft, by, place) : draft.replyPrivately(TOO_LATE);
  if (verb === 'thread' || verb === 'replace' || (ref !== undefined && ref !== question))
    return draft.replyPrivately(TOO_LATE);
  if (verb === 'retry' && choice === WITHOUT_HISTORY) withholdHistory(draft);
  if (verb === 'swap') return swap(draft, choice, by);
  if (verb === 'continue' && hold?.kind === 'budget') return grantBudget(draft, hold.daily ?? false, by);
  onCommand(draft, { name: verb === 'continue' ? 'resume' : verb }, by, place);
}

function grantBudget(draft: Draft, daily: boolean, by: Person): void {
  releaseHold(draft, `${by.name} granted one more`);
  if (daily) draft.emit({ type: 'daily-granted', by: by.name });
  else draft.changeFloor({ budgetFrom: usedBy(draft.state) });
  draft.changeFloor({ run: 0, why: `${by.name} granted one more budget.` });
}

function swap(draft: Draft, choice: number, by: Person): void {
  const { hold } = draft.floor;
  const spare = hold?.kind === 'failed' ? hold.spares?.[choice] : undefined;
  if (hold?.kind !== 'failed' || !spare) return draft.replyPrivately(TOO_LATE);
  const what = `${by.name} gave the seat to ${spare.agent}`;
  for (const { seat } of hold.calls) giveSeat(draft, seat, spare);
  releaseHold(draft, what);
  requeue(draft, hold.calls);
  draft.changeFloor({ why: `${what}.` });
}
