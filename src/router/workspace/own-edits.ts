import { isChecking } from '../activity.ts';
import { closeCredits } from '../commit-text/credits.ts';
import type { Draft } from '../draft.ts';
import { runningFlow } from '../flows/flow.ts';
import { addNote } from '../jobs/job.ts';
import type { Place } from '../model/chat.ts';
import type { OwnEdit, OwnEdits, OwnEditsRequest } from '../model/workspace.ts';
import type { TaskResult } from '../model/workspace-state.ts';
import { changeRound } from '../pull-requests/follow-up/state.ts';
import { mayWrite, type Origin, type RoomState } from '../state.ts';
import { count, joinWithDots } from '../text/format.ts';
import { changedFileWords, changeWords, isVersionId, pathWords } from '../text/format-changes.ts';
import { releaseHold } from '../turns/floor.ts';
import { checkCommand } from './check-command.ts';
import { closeCommitQuestion, setVersion } from './checkpoints.ts';
import { prepareFolder } from './prepare-folder.ts';

const NAMES_SHOWN = 10;

/**
 * Starts the task that compares the worktree with what the room last left there. Edits are then recorded, checked and
 * offered. With none, an offer that was closed comes back. Without a worktree, the files are people's own anyway.
 */
export function lookForOwnEdits(draft: Draft, { asker, place }: Origin): void {
  if (!draft.state.open || draft.state.work.checkout?.branch === undefined) return;
  prepareFolder(draft);
  draft.startTask({ op: 'offer', asker, place });
}

/** What to ask the host. Nothing while a turn or the check may be writing, or a turn's changes are yet to be recorded. */
export function ownEditsRequest(
  state: RoomState,
  { scanned, forCheck }: { scanned: boolean; forCheck?: boolean },
): OwnEditsRequest | undefined {
  const { work, turns, tasks } = state;
  const isWriting = turns.some((turn) => turn.dispatched && mayWrite(state, turn)) || (isChecking(state) && !forCheck);
  if (work.checkout?.branch === undefined || isWriting || tasks.some(({ op }) => op === 'checkpoint')) return undefined;
  return { scanned, adopt: work.version !== undefined && !isVersionId(work.version) };
}

/** Takes the edits that the host found while it ran a task. */
export function recordEditsOfTask(draft: Draft, done: TaskResult): void {
  const place = 'place' in done ? done.place : undefined;
  if (done.op !== 'finish') return recordOwnEdits(draft, place ?? draft.state.place, done.edits);
  // A room that closes by itself says nothing, and is told of them again when it is resumed.
  const isUntold = !place && done.edits !== undefined && newEdits(draft.state, done.edits).length > 0;
  draft.changeWork({ mayBeEdited: done.kept || isUntold || null });
  if (place) recordOwnEdits(draft, place, done.edits);
}

/** Says once what has changed outside the room's turns, and makes the files due for a check that blames no agent. */
export function recordOwnEdits(draft: Draft, place: Place, edits: OwnEdits | undefined): void {
  if (!edits || (edits.found.length === 0 && !draft.state.work.ownEdits)) return;
  const { version, found, ...standing } = edits;
  const news = newEdits(draft.state, edits);
  draft.changeWork({ ownEdits: { told: found.at(-1)?.id, ...standing } });
  if (news.length === 0) return;
  setVersion(draft, version);
  closeCommitQuestion(draft, 'the branch has moved since');
  draft.changeWork({ delivery: { stage: 'changed' } });
  // They never go out with a fix that is pushed unasked.
  changeRound(draft, { asks: true });
  if (news.some(({ changes }) => changes)) expectCheck(draft, edits);
  for (const edit of news) {
    closeCredits(draft, edit.committedTurns);
    tell(draft, place, edit);
  }
}

/** Whether edits are checked and offered although the floor is held. A hold may last for days, and only stops the agents. */
export function editsPassHold(state: RoomState): boolean {
  const { ownEdits, rechecked = false } = state.work;
  return isHeld(state) && (rechecked || (ownEdits?.uncommitted.files ?? 0) > 0);
}

/** Has the check run on new edits once no agent is at work. Returns whether the offer must wait for that. */
export function awaitsCheckOfEdits(draft: Draft, found: TaskResult<'offer' | 'diff'>): boolean {
  const { asker, place } = found;
  const { open, work } = draft.state;
  const isDue = work.edited === 'new' || (work.due !== undefined && editsPassHold(draft.state));
  if (!isDue || !open || runningFlow(draft.state)) return false;
  // Files that keep changing by themselves would otherwise be checked for ever.
  if (work.rechecked && found.op === 'offer' && found.ping) return false;
  const due = work.due && !work.due.quiet ? work.due : { asker, place };
  draft.changeWork({ rechecked: true, due: isHeld(draft.state) ? { asker, place, held: true } : due });
  return true;
}

function isHeld({ floor: { hold }, turns }: RoomState): boolean {
  return hold !== undefined && hold.kind !== 'check' && turns.length === 0;
}

function newEdits({ work }: RoomState, { found }: OwnEdits): OwnEdit[] {
  return found.slice(found.findIndex(({ id }) => id === work.ownEdits?.told) + 1);
}

function expectCheck(draft: Draft, { version, all }: OwnEdits): void {
  const { work, floor } = draft.state;
  const isAsAtStart = version === work.base && all.files === 0;
  const isNeeded = checkCommand(draft.state) !== undefined && work.checked?.version !== version && !isAsAtStart;
  const isFailing = work.checked?.version === version && !work.checked.passed;
  draft.changeWork({
    edited: isNeeded ? 'new' : isFailing ? 'last' : null,
    unchecked: isNeeded || null,
    sentBack: null,
  });
  // That question was about other files.
  if (floor.hold?.kind !== 'check') return;
  releaseHold(draft, 'the files have changed since');
  draft.explain('the files were edited', 'The files were edited outside any turn.');
}

function tell(draft: Draft, place: Place, { changes, commits }: OwnEdit): void {
  const { open, floor, work } = draft.state;
  const added = commits > 0 && `${count(commits, 'new commit')} on the branch`;
  const figures = changes && [changes.files > 0 && pathWords(changes, NAMES_SHOWN), changeWords(changes)];
  const waits = open && work.edited === 'new' && (floor.paused || floor.hold?.kind === 'flow');
  const then = waits ? ' The check runs when the room goes on.' : '';
  const what = joinWithDots(...(figures ?? []), added);
  addNote(draft, place, `Changed outside any turn, and credited to no agent: ${what}.${then}`);
  draft.tellAgents(
    `Changed outside any turn: ${joinWithDots(changes && changedFileWords(changes), added)}. ` +
      "Take that as a person's own work: read a file again before you change it, and keep those edits unless asked.",
  );
}
