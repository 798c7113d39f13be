import { isBusy, isChecking } from '../activity.ts';
import type { Draft } from '../draft.ts';
import { runningFlow, stepWords } from '../flows/flow.ts';
import { button } from '../model/buttons.ts';
import type { BotMessage } from '../model/views.ts';
import { openQuestions } from '../questions/open-questions.ts';
import { buttonsWhileRacing } from '../race/question.ts';
import { openRace } from '../race/state.ts';
import { restingLines } from '../race/words.ts';
import { REMOVAL_TASKS, type RoomState } from '../state.ts';
import { fingerprint } from '../text/card.ts';
import { changeJob, endJob, hasNotes, isAtWork, trackJob } from './job.ts';

/** What is being done, which the state knows only roughly. `code` is the end of an agent's text. */
export type Activity = Pick<BotMessage, 'text' | 'code'>;

/** Keeps the job and its progress message in step with the room. Every decision ends with this. */
export function followJob(draft: Draft): void {
  trackJob(draft);
  if (hasHalted(draft.state)) endJob(draft);
  const { job } = draft.state;
  if (!job) return;
  if (job.progress === undefined) return hasNotes(job) ? postProgress(draft) : undefined;
  // Edits are dropped on a busy bot while the job is at work. These two must arrive, or the message would mislead.
  const panel = progressOf(draft.state, job.progress);
  const waiting = isAtWork(draft.state) ? '' : fingerprint(panel);
  if (waiting === (job.waiting ?? '')) return;
  changeJob(draft, { waiting });
  draft.addToOutbox({ op: 'edit', post: job.progress, panel });
}

/** Posts the job's progress message, unless it has one. */
export function postProgress(draft: Draft, activity?: Activity): void {
  const { job } = draft.state;
  if (!job || job.progress !== undefined) return;
  const view = progressOf(draft.state, draft.nextPost, activity);
  const progress = draft.post(job.place, view, { keep: true });
  changeJob(draft, { progress, ...(!isAtWork(draft.state) && { waiting: fingerprint(view) }) });
}

/** The progress message: the flow's step, the job's notes, and what is being done or waited for. */
export function progressOf(state: RoomState, post: number, activity?: Activity): BotMessage {
  const { notes = [] } = state.job ?? {};
  const running = runningFlow(state);
  const atWork = isAtWork(state);
  const race = openRace(state);
  const stop = button('Stop', { verb: 'cancel', room: state.id, ref: post });
  const buttons = [...buttonsWhileRacing(state, post), ...(atWork ? [stop] : [])];
  const { text, code = notes.at(-1)?.code } = (atWork && activity) || { text: activityWords(state) };
  return {
    kind: 'progress',
    ...(running && { title: `Flow ${running.flow.name}, ${stepWords(running)}` }),
    text: [...notes.map((note) => note.text), ...(race ? restingLines(state, race) : []), text]
      .filter(Boolean)
      .join('\n'),
    ...(code && { code }),
    ...(buttons.length > 0 && { buttons }),
  };
}

export function activityWords(state: RoomState): string {
  if (!isAtWork(state)) {
    const [question] = openQuestions(state);
    return question?.words?.(state) || (state.floor.paused ? 'Paused' : 'Waiting for an answer');
  }
  if (state.work.away) return `Waiting for worker ${state.work.worker}, which is not answering`;
  if (isChecking(state)) return 'Running the check';
  return state.turns.map(({ call }) => `${call.seat} is working`).join('\n') || (openRace(state) ? '' : 'Working');
}

/** Whether the work has come to a halt short of its end. A pause, or a question that only asks leave to go on, is part of the job. */
function hasHalted(state: RoomState): boolean {
  const { hold } = state.floor;
  if (!hold || isBusy(state, REMOVAL_TASKS)) return false;
  return !(hold.kind === 'cap' || hold.kind === 'budget' || (hold.kind === 'check' && !hold.failing));
}
