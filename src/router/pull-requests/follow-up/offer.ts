import type { FollowUp } from '../../model/pull-request.ts';
import { hasPassed } from '../../model/workspace-state.ts';
import type { RoomState } from '../../state.ts';
import { count, joinWithDots } from '../../text/format.ts';
import { asQuotation, showInvisible } from '../../text/invisible-characters.ts';
import { checkCommand } from '../../workspace/check-command.ts';
import { answerWords } from './answers.ts';
import { nameWords } from './entries.ts';
import { followedPull } from './state.ts';

export const MOST_UNASKED_PUSHES = 3;

/** Whether the room's changes are a checked fix that `follow_up: push` sends with no question. */
export function pushesUnasked(state: RoomState): boolean {
  return isOnlyAFix(state) && (followedPull(state)?.followUp.unasked ?? 0) < MOST_UNASKED_PUSHES;
}

/** What the Push question says of a follow-up. Each line has a line break before it. */
export function followUpWords(state: RoomState): string {
  const { number, followUp: { round, unasked = 0 } = {} } = followedPull(state) ?? {};
  if (!round?.changed || round.unread) return '';
  return [
    round.runs.length > 0 && `\nThis follows CI's failure in ${nameWords(round.runs)}.`,
    round.comments.length > 0 &&
      `\nPush also answers ${count(round.comments.length, 'comment')} on #${number}, with the commit's id.`,
    answerWords(round),
    isOnlyAFix(state) && `\nRoomful has pushed ${count(unasked, 'time')} with no person, so now it asks.`,
  ]
    .filter(Boolean)
    .join('');
}

/** How the pull request stands, for the card. */
export function ciWords(state: RoomState): string | false {
  const pull = followedPull(state);
  if (pull?.state !== 'open') return false;
  const { head, comments, failures, trouble } = pull.followUp;
  const waiting = comments.length + (failures?.runs.length ?? 0);
  return (
    joinWithDots(
      head && verdictWords(head),
      waiting > 0 && `${count(waiting, 'finding')} waiting for a turn`,
      trouble && 'the forge cannot be read',
    ) || false
  );
}

/** The line that `/end` adds to the room's summary, with a line break before it. */
export function unfollowedWords(state: RoomState): string {
  const pull = followedPull({ ...state, open: true });
  if (pull?.state !== 'open') return '';
  const { unsent } = pull.followUp;
  const answers = unsent.length > 0 ? `, and posts ${count(unsent.length, 'answer')} that may not be there yet` : '';
  return `\n#${pull.number} is no longer followed. Resume takes it up again${answers}.`;
}

function verdictWords({ ci, failed, unknown }: NonNullable<FollowUp['head']>): string | undefined {
  if (ci === 'failed') return `CI failed in ${nameWords(failed)}`;
  if (ci !== 'unknown') return ci && `CI ${ci}`;
  return `CI's result is not known${unknown ? `: “${asQuotation(showInvisible(unknown))}”` : ''}`;
}

function isOnlyAFix(state: RoomState): boolean {
  const { settings, work } = state;
  const pull = followedPull(state);
  const round = pull?.followUp.round;
  if (settings.followUp !== 'push' || pull?.state !== 'open' || !round?.changed || round.asks || round.unread)
    return false;
  return checkCommand(state) === undefined || hasPassed(work);
}
