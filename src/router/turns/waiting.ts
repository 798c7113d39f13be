import { isBusy } from '../activity.ts';
import { quietSince } from '../clock-step.ts';
import type { Draft } from '../draft.ts';
import type { Person } from '../model/chat.ts';
import { awaitsMerge } from '../pull-requests/follow-up/state.ts';
import { openQuestions } from '../questions/open-questions.ts';
import type { OutboxItem, RoomState, WaitForPerson } from '../state.ts';

/** The hand-over to a person that holds the floor, or has lent it to the question whether to check their edits. */
export function waitOf({ floor: { hold, queue } }: RoomState): WaitForPerson | undefined {
  if (hold?.kind === 'check' && queue[0]?.kind === 'wait') return queue[0];
  return hold?.kind === 'wait' ? hold.wait : undefined;
}

/** Whether this person's message ends the wait. */
export function awaits({ person }: WaitForPerson, { id }: Person): boolean {
  return !person || person.id === id;
}

/** Notes the post that hands over, so that catching up reads its thread however far it has scrolled. */
export function noteHandOver(draft: Draft, item: OutboxItem, message: string | undefined): void {
  const wait = draft.floor.hold?.kind === 'wait' && draft.floor.hold.wait;
  if (!wait || wait.message !== undefined || message === undefined || item.op !== 'post') return;
  if (item.place.thread === undefined && item.view.kind !== 'file' && item.view.ping?.length)
    draft.changeFloor({ hold: { kind: 'wait', wait: { ...wait, message } } });
}

/** Whether the room stays open for as long as a person's answer takes. */
export function waitsForAnswer(state: RoomState): boolean {
  return waitOf(state) !== undefined || openQuestions(state).some(({ keepsRoomOpen }) => keepsRoomOpen?.(state));
}

/** Whether the room would have closed by this time, if it did not wait for people. */
export function isOverdue(state: RoomState, at: number): boolean {
  const isPast = at >= quietSince(state) + state.settings.closeAfterMs;
  return isPast && !isBusy(state) && (waitsForAnswer(state) || awaitsMerge(state));
}

/** Whether an answer is expected of this person. Where anyone may give it, that is those who have had a part in the room. */
export function isExpected(state: RoomState, { id }: Person): boolean {
  const named = waitOf(state)?.person;
  if (named) return named.id === id;
  const pinged = openQuestions(state).flatMap(({ view }) => view.ping ?? []);
  const participants = state.members.filter(({ participant }) => participant);
  return [state.asker, state.flow?.gate?.reviser, ...pinged, ...participants].some((each) => each?.id === id);
}
