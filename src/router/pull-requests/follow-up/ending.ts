import { hasTask } from '../../activity.ts';
import type { Draft } from '../../draft.ts';
import { runningFlow } from '../../flows/flow.ts';
import { close } from '../../lifecycle.ts';
import { notice } from '../../model/views.ts';
import type { RoomState } from '../../state.ts';
import { endedButtons } from '../../text/card.ts';
import { cost, count, joinWithDots, total } from '../../text/format.ts';
import { shortId } from '../../text/format-changes.ts';
import { spentBy } from '../../turns/spending.ts';
import { closeAnswersQuestion } from './answers.ts';
import { changeFollowUp, followUpOf, hasUnpushedWork } from './state.ts';

/** Posts a merge or a close, once, and ends the room unless people have gone on to other work in it. */
export function endIfOver(draft: Draft): void {
  const { state } = draft;
  const { pull, delivery, checkout, away } = state.work;
  if (!state.open || !pull?.followUp || pull.state === 'open' || pull.followUp.over === pull.state) return;
  if (state.takeover || state.work.sending || hasTask(state, 'commit') || hasTask(state, 'push')) return;
  const what = `#${pull.number} was ${pull.state}`;
  const staysOpen = hasGoneOn(state);
  closeAnswersQuestion(draft, what);
  changeFollowUp(draft, { over: pull.state, round: undefined, failures: undefined });
  if (pull.state === 'merged')
    draft.changeWork({ contributions: state.work.contributions?.filter(({ pushed }) => !pushed) });
  // Ending first counts a turn that it cuts off.
  if (!staysOpen) close(draft, 'Ended with its pull request');
  const spent = total(spentBy(draft.state));
  const lines = [
    joinWithDots(what, count(spent.turns, 'turn'), cost(spent)),
    staysOpen && 'The room stays open for the work that has gone on in it. `/end` ends it and cleans up.',
    !staysOpen &&
      delivery?.stage === 'committed' &&
      `${shortId(delivery.commit)} was not pushed, and stays on the branch ${checkout?.branch}.`,
    !staysOpen && away && `Its worktree stays on ${state.work.worker}, which is not answering.`,
  ];
  draft.post(state.place, notice(lines.filter(Boolean).join('\n'), staysOpen ? undefined : endedButtons(state)));
}

/** Says where a worktree stays that the end of a pull request could not remove. */
export function noteKeptWorktree(draft: Draft): void {
  const { work, place, open } = draft.state;
  if (open || !work.pull?.followUp?.over) return;
  const where = `\`${work.checkout?.folder}\`${work.worker ? ` on ${work.worker}` : ''}`;
  draft.postNotice(place, `Files that are not in #${work.pull.number} stay in ${where}.`);
}

function hasGoneOn(state: RoomState): boolean {
  const { turns, floor } = state;
  const asked = [...turns.map(({ call }) => call), ...floor.queue].some((item) => 'because' in item);
  if (asked || runningFlow(state)) return true;
  return followUpOf(state)?.directed === true && (!floor.idle || hasUnpushedWork(state));
}
