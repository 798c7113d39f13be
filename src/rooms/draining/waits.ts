import { awaitsAnswer } from '../../router/activity.ts';
import type { RoomState, Task } from '../../router/state.ts';
import { count } from '../../router/text/format.ts';
import { isWorkerAway } from '../host-lookup.ts';
import type { Services } from '../services.ts';

/** Something in a room that a draining bot waits for. */
export interface Wait {
  room: string;
  on: 'work' | 'person' | 'posts';
  what: string;
}

const TASK_WORDS: Partial<Record<Task['op'], string>> = {
  prepare: "the folder's set-up",
  checkpoint: 'a checkpoint',
  check: 'the check',
  'prepare-attempt': "an attempt's set-up",
  'check-attempt': "an attempt's check",
  commit: 'a commit',
  push: 'a push',
  open: 'the opening of a pull request',
  review: 'the posting of a review',
};

/** What a room has under way. Work on a worker that cannot be reached would not end, and is left for the next start. */
export function waitsOf(services: Services, state: RoomState, running: Task[]): Wait[] {
  const { id: room, turns, requests, outbox, settings } = state;
  const isCutOff = isWorkerAway(services, state) || (settings.clustered && services.fleet?.disconnected);
  const wait = (what: string, asks: string | false): Wait =>
    asks ? { room, on: 'person', what: `${what}, which waits for ${asks}` } : { room, on: 'work', what };
  const work = [
    ...turns
      .filter(({ dispatched }) => dispatched)
      .map(({ n, call }) =>
        wait(
          `${call.seat}'s turn`,
          requests.some(({ turn }) => turn === n) ? 'an approval' : awaitsAnswer(state, n) && 'an answer',
        ),
      ),
    ...running
      // A CLI in a terminal outlasts the bot.
      .filter(({ op }) => op !== 'place' && op !== 'takeover')
      .map(({ id, op }) =>
        wait(TASK_WORDS[op] ?? "work on the room's files", requests.some(({ task }) => task === id) && 'an approval'),
      ),
  ];
  const posts = outbox.filter(({ op }) => op === 'post').length;
  const unsent: Wait[] = posts > 0 ? [{ room, on: 'posts', what: count(posts, 'unsent post') }] : [];
  return [...(isCutOff ? [] : work), ...unsent];
}
