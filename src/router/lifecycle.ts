import { failedHold, isBusy, resetAt } from './activity.ts';
import { startAfreshIfMerged } from './branches/rounds.ts';
import { quietSince } from './clock-step.ts';
import { describingTurn, endWithoutText } from './commit-text/describing-turn.ts';
import type { Draft } from './draft.ts';
import { runningFlow } from './flows/flow.ts';
import { endFlow, holdFlow, isMidStep } from './flows/steps.ts';
import { endJob, isAtWork } from './jobs/job.ts';
import { type Message, type Person, type Place, placeKey } from './model/chat.ts';
import { notice } from './model/views.ts';
import { unfollowedWords } from './pull-requests/follow-up/offer.ts';
import { awaitsMerge } from './pull-requests/follow-up/state.ts';
import { stopSending } from './pull-requests/sending.ts';
import { closeFileQuestions } from './questions/open-questions.ts';
import { parkingDeadline, parkOverdueTurns } from './questions/parked-turns.ts';
import { expireRequests } from './questions/permissions.ts';
import { awaitsPick, openRace } from './race/state.ts';
import type { RoomState, Task } from './state.ts';
import { cardOf, endedButtons, fingerprint, summaryOf } from './text/card.ts';
import { duration } from './text/format.ts';
import { silentDeadline, stopSilentTurns } from './turns/budget-holds.ts';
import { clearFloor, dropUnsentMessages, releaseHold, requeue } from './turns/floor.ts';
import { CLOSED_AFTER } from './turns/unfinished-work.ts';
import { waitsForAnswer } from './turns/waiting.ts';
import { lookForOwnEdits } from './workspace/own-edits.ts';
import { requestWorker, stopWaitingForWorker } from './workspace/worker-assignment.ts';

const STOPPABLE: Partial<Record<Task['op'], string>> = {
  check: 'the check',
  prepare: 'the set-up',
  'fetch-incoming': 'the sync',
};

export function stop(draft: Draft, by: Person, place: Place): void {
  const { turns, tasks, floor, work } = draft.state;
  const describing = describingTurn(draft.state);
  if (describing && floor.queue.length === 0) {
    // The work itself is finished, so it is still offered. Whoever stopped is here, and needs no ping.
    draft.changeWork({ due: { asker: by, place: describing.call.place, quiet: true } });
    endJob(draft);
    return endWithoutText(draft, describing, `${by.name} stopped ${describing.call.seat}`);
  }
  // What has finished is then offered.
  if (openRace(draft.state) && !awaitsPick(draft.state)) return clearFloor(draft, `stopped by ${by.name}`);
  const speakers = turns.map(({ call }) => call.seat).join(', ');
  const task = tasks.map(({ op }) => STOPPABLE[op]).find(Boolean);
  const running = runningFlow(draft.state);
  // Between two turns, the check or the flow's next step is yet to come.
  const goesOn = isAtWork(draft.state) && (running ?? work.due) !== undefined;
  const wasSending = stopSending(draft, by, place);
  if (speakers === '' && floor.queue.length === 0 && !floor.hold && !task && !goesOn)
    return wasSending ? undefined : draft.replyPrivately('Nobody is speaking and nothing is queued.');
  const stopped = speakers || task;
  let what = stopped ? `stopped ${stopped}` : 'cleared the queue';
  if (!stopped && goesOn && floor.queue.length === 0) what = 'stopped the work';
  const redo = isMidStep(draft);
  const again = floor.hold?.kind === 'flow';
  clearFloor(draft, `stopped by ${by.name}`);
  endJob(draft);
  if (running && again) return endFlow(draft, running, 'stopped', `${by.name} ended flow ${running.flow.name}`);
  if (running) return holdFlow(draft, `${by.name} ${what}.`, { redo, by });
  draft.tellAgents(
    `${by.name} ${what}. Messages above that have no answer are only background now: do not act on them unless asked again.`,
  );
  draft.postNotice(place, `${by.name} ${what}. Nobody speaks until someone writes.`);
  draft.explain(`${by.name} ${what}`, `${by.name} ${what}, so people have the floor.`);
}

export function endRoom(draft: Draft, by: Person, place: Place): void {
  close(draft, `Ended by ${by.name}`, { by, place });
}

/** Posts the summary of a room that has ended. `kept` says that the room's worktree is still there. */
export function postSummary(draft: Draft, place: Place, kept = false): void {
  const { work, open } = draft.state;
  // The room was resumed while its worktree was being read.
  if (open) return;
  const what =
    work.delivery?.stage === 'changed' ? 'Work that is not committed stays' : 'Files that no commit holds stay';
  const where = `\`${work.checkout?.folder}\`${work.worker ? ` on ${work.worker}` : ''}`;
  const left = kept && work.checkout?.branch ? `\n${what} in ${where}.` : '';
  draft.post(
    place,
    notice(`${summaryOf(draft.state)}${left}${unfollowedWords(draft.state)}`, endedButtons(draft.state)),
  );
}

/** Opens an ended room again, at `place`. `message` is what reopens it, and is for the caller to pass in next. */
export function reopen(draft: Draft, by: Person, place = draft.state.place, message?: Message): void {
  const { card } = draft.state;
  const moves = placeKey(place) !== placeKey(draft.state.place);
  const since = message && message.at < draft.now && { since: message.at };
  draft.emit({ type: 'reopened', by: { id: by.id, name: by.name }, ...(moves && { place }), ...since });
  // Ending the room dropped its calls and holds, so only the flow still names the old place.
  const answerAt = message?.place ?? place;
  if (moves || (message && runningFlow(draft.state))) draft.changeFlow({ place: answerAt });
  requestWorker(draft);
  startAfreshIfMerged(draft);
  draft.changeFloor({ idle: false, run: 0 });
  draft.explain(`${by.name} reopened the room`);
  // The old card has scrolled away by now.
  if (card) draft.settle(card.post, `${by.name} reopened this room ${moves ? 'in a new thread' : 'further down'}.`);
  postCard(draft);
  if (draft.state.flow?.cut) holdFlow(draft, 'The room ended before this step had finished.', { redo: true, by });
  draft.changeFlow({ cut: undefined });
  // The Commit question was closed when the room ended.
  if (runningFlow(draft.state) || !(draft.state.work.delivery || draft.state.work.mayBeEdited)) return;
  lookForOwnEdits(draft, { asker: by, place: answerAt });
}

export function postCard(draft: Draft): void {
  const card = cardOf(draft.state);
  draft.emit({ type: 'card', post: draft.post(draft.state.place, card, { keep: true }), drawn: fingerprint(card) });
}

/** When the passing of time will next change something. */
export function nextWake(state: RoomState): number | undefined {
  if (!state.open) return undefined;
  const { closeAt, idleAt, retryAt } = timersOf(state);
  const next = Math.min(
    closeAt,
    idleAt,
    retryAt,
    resetAt(state),
    silentDeadline(state),
    parkingDeadline(state),
    ...state.requests.map(({ deadline }) => deadline),
  );
  return next === Infinity ? undefined : next;
}

export function onTick(draft: Draft): void {
  expireRequests(draft);
  parkOverdueTurns(draft);
  stopSilentTurns(draft);
  const { closeAt, idleAt, retryAt } = timersOf(draft.state);
  const hold = failedHold(draft.state);
  if (hold && retryAt <= draft.now) {
    releaseHold(draft, 'the quota has reset, so it runs again');
    requeue(draft, hold.calls);
  } else if (closeAt <= draft.now)
    close(draft, `${CLOSED_AFTER} ${duration(draft.state.settings.closeAfterMs)} without a turn`);
  else if (idleAt <= draft.now) draft.changeFloor({ idle: true });
}

/** When the room closes, goes idle, or retries a turn that waits for a quota. `Infinity` is never. */
function timersOf(state: RoomState): Record<'closeAt' | 'idleAt' | 'retryAt', number> {
  const { floor, activeAt, settings } = state;
  const retryAt = failedHold(state)?.retryAt ?? Infinity;
  if (retryAt < Infinity || isBusy(state)) return { closeAt: Infinity, idleAt: Infinity, retryAt };
  const staysOpen = waitsForAnswer(state);
  return {
    closeAt: staysOpen || awaitsMerge(state) ? Infinity : quietSince(state) + settings.closeAfterMs,
    idleAt: floor.idle || (staysOpen && runningFlow(state)) ? Infinity : activeAt + settings.idleMs,
    retryAt,
  };
}

/** Ends the room. Without `ender`, no summary is posted. */
export function close(draft: Draft, reason: string, ender?: { by: Person; place: Place }): void {
  if (isMidStep(draft) && !openRace(draft.state)) draft.changeFlow({ cut: true });
  clearFloor(draft, 'the room ended');
  endJob(draft);
  dropUnsentMessages(draft);
  closeFileQuestions(draft, 'the room ended');
  stopWaitingForWorker(draft);
  draft.changeFloor({ rest: reason, why: `${reason}.` });
  draft.emit({ type: 'ended', ...(ender && { by: ender.by.name, id: ender.by.id }) });
  const { checkout, prepared, away } = draft.state.work;
  draft.changeWork({ prepared: null });
  if (prepared && !away && checkout?.branch !== undefined)
    draft.startTask({ op: 'finish', ...(ender && { place: ender.place }) });
  else if (ender) postSummary(draft, ender.place, away);
}
