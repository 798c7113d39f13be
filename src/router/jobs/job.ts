import { isRunning, speakingTurns } from '../activity.ts';
import type { Draft } from '../draft.ts';
import { runningFlow } from '../flows/flow.ts';
import type { Person, Place } from '../model/chat.ts';
import type { Job, Note } from '../model/job.ts';
import { notice } from '../model/views.ts';
import { awaitsPick } from '../race/state.ts';
import type { Call, Origin, RoomState } from '../state.ts';
import { askersOf } from '../turns/queue.ts';

/** Beside the rest of a progress message, this much fits one message of Discord, whose limit is the lowest. */
const LONGEST_NOTES = 800;

/** Whether the job goes on by itself, and so can be stopped. */
export function isAtWork(state: RoomState): boolean {
  return state.job !== undefined && (isRunning(state) || !waitsForPerson(state));
}

/** Begins a job if work is under way, and adds whoever asked for the running turns to its owners. */
export function trackJob(draft: Draft): void {
  const { job } = draft.state;
  const turns = speakingTurns(draft.state);
  const origin = job ? undefined : workUnderWay(draft.state);
  if (origin) beginJob(draft, origin);
  const owners = [...(draft.state.job?.owners ?? []), ...turns.flatMap(({ call }) => askersOf(call))];
  changeJob(draft, { owners: distinct(owners) });
}

export function beginJob(draft: Draft, { asker, place }: Origin): void {
  if (!draft.state.job) draft.emit({ type: 'job-began', place, owner: asker });
}

/** For work that follows a click or a command, where no job is under way. Its end pings nobody. */
export function beginJobWithoutOwner(draft: Draft, origin: Origin): void {
  if (draft.state.job) return;
  beginJob(draft, origin);
  changeJob(draft, { owners: [] });
}

/** Nothing that was stopped has finished, so whoever asked for it is not told that it has. */
export function dropOwners(draft: Draft, call: Call): void {
  const askers = askersOf(call).map(({ id }) => id);
  changeJob(draft, { owners: draft.state.job?.owners.filter(({ id }) => !askers.includes(id)) });
}

export function changeJob(draft: Draft, change: Partial<Omit<Job, 'notes'>>): void {
  const { job } = draft.state;
  if (job && JSON.stringify({ ...job, ...change }) !== JSON.stringify(job)) draft.emit({ type: 'job', change });
}

/**
 * Tells people something that asks for nothing, in the job's progress message. If there is no job, or that message is
 * full or gone, it gets a post. The API and the export read it from the log either way.
 */
export function addNote(draft: Draft, place: Place, text: string, extra: Omit<Note, 'text'> = {}): void {
  trackJob(draft);
  const { job } = draft.state;
  const others = job?.notes.filter((note) => note.text !== text) ?? [];
  const isGone = job?.progress !== undefined && !exists(draft.state, job.progress);
  const posted = !job || (!extra.passed && (isGone || notesText([...others, { text }]).length > LONGEST_NOTES));
  draft.emit({ type: 'noted', id: draft.nextPost, note: { text, ...extra }, ...(posted && { posted }) });
  if (posted) draft.post(place, { ...notice(text), code: extra.code }, { echo: true });
}

/** Ends a job that gets no closing post. What that would have said of the flow becomes a note. */
export function endJob(draft: Draft): void {
  const { job } = draft.state;
  if (job?.summary !== undefined) addNote(draft, job.place, job.summary);
  finishJob(draft);
}

/** Ends the job. Its progress message stays as plain history if it has notes, and otherwise goes. */
export function finishJob(draft: Draft): void {
  const { job } = draft.state;
  if (!job) return;
  const { progress: post, place } = job;
  draft.emit({ type: 'job-ended' });
  const history = hasNotes(job) && notice(notesText(job.notes));
  if (post !== undefined && exists(draft.state, post))
    draft.addToOutbox(history ? { op: 'settle', post, panel: history, echo: true } : { op: 'remove', post });
  else if (history) draft.post(place, history, { echo: true });
}

/** Whether the job has a note that must stay readable. */
export function hasNotes({ notes }: Job): boolean {
  return notes.some(({ passed }) => !passed);
}

export function notesText(notes: Note[]): string {
  return notes.map(({ text }) => text).join('\n');
}

export function distinct(people: Person[]): Person[] {
  return people.filter(({ id }, index) => people.findIndex((other) => other.id === id) === index);
}

function exists({ shown, outbox }: RoomState, post: number): boolean {
  return shown.some((each) => each.post === post) || outbox.some(({ id }) => id === post);
}

function workUnderWay(state: RoomState): Origin | undefined {
  const { open, turns, tasks } = state;
  if (!open) return undefined;
  const check = tasks.find((task) => task.op === 'check');
  return turns[0]?.call ?? check ?? (waitsForPerson(state) ? undefined : runningFlow(state)?.progress);
}

function waitsForPerson(state: RoomState): boolean {
  const { floor, flow } = state;
  return floor.hold !== undefined || floor.paused || flow?.gate !== undefined || awaitsPick(state);
}
