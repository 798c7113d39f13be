import { runningFlow, stepWords } from '../flows/flow.ts';
import { hasChanged } from '../model/workspace-state.ts';
import { openQuestions } from '../questions/open-questions.ts';
import type { Entry, RoomState } from '../state.ts';
import { count } from '../text/format.ts';
import { holdWords } from './floor.ts';

/** Starts the last words of a room that closed by itself, in the logs of every release. */
export const CLOSED_AFTER = 'Closed after';

const QUESTION_MARK = /[?？؟][*_)"”]*(?:\s|$)/;
const QUESTION_WORD = /^(?:\S+[:,] )?(?:what|why|how|who|where|which|explain|describe|summari[sz]e)\b/i;

export function closedByItself({ open, floor }: RoomState): boolean {
  return !open && floor.rest.startsWith(CLOSED_AFTER);
}

/** Lists what an open room has left to do, each in a few words. `entries` is the end of its transcript. */
export function unfinishedWork(state: RoomState, entries: Entry[]): string[] {
  const { hold, queue, cutOff, question } = state.floor;
  const running = runningFlow(state);
  const asked = openQuestions(state).filter(({ post, kind }) => post !== question && kind !== 'attempts');
  const left = [
    running && `Flow ${running.flow.name} is at ${stepWords(running)}`,
    hold && holdWords(hold),
    ...asked.map(({ label, words }) => words?.(state) ?? label),
    queue.length > 0 && `${count(queue.length, 'turn')} queued`,
    !hold && cutOff && 'The work was stopped',
  ].filter((words) => typeof words === 'string');
  const reply = left.length === 0 && lastReplyWords(state, entries);
  return [...new Set([...left, reply, filesWords(state, left.length > 0)])].filter((words) => words !== false);
}

function filesWords({ work: { delivery, contributions }, settings }: RoomState, wasCutShort: boolean): string | false {
  if (delivery?.stage === 'committed') return settings.remote !== undefined && 'A commit is not pushed';
  // A log of format 1, which has no contributions, says `changed` after a commit too.
  return delivery?.stage === 'changed' && (wasCutShort || contributions !== undefined) && 'Changes are not committed';
}

function lastReplyWords({ work }: RoomState, entries: Entry[]): string | false {
  const reply = entries.findLast(({ from }) => from === 'agent');
  // The replies of a flow and of a panel have no markers, and so no `done`.
  if (reply?.done !== false) return false;
  if (QUESTION_MARK.test(lastParagraph(reply.text))) return `${reply.name} asked a question`;
  const request = entries.findLast(({ from, aside }) => from === 'person' && !aside)?.text ?? '';
  const wasOnlyAsked = !hasChanged(work) && (QUESTION_MARK.test(lastParagraph(request)) || QUESTION_WORD.test(request));
  const isDelivered = work.delivery !== undefined && work.delivery.stage !== 'changed';
  return !wasOnlyAsked && !isDelivered && `${reply.name} did not say that it was done`;
}

function lastParagraph(text: string): string {
  return text.trim().split('\n\n').at(-1) ?? '';
}
