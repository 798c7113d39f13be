import { quietSince } from './clock-step.ts';
import type { Draft } from './draft.ts';
import { runningFlow } from './flows/flow.ts';
import { closeGate } from './flows/gates.ts';
import { endFlow, holdFlow, isMidStep } from './flows/steps.ts';
import type { Person, Place } from './model/chat.ts';
import { notice } from './model/views.ts';
import { withdrawHeldFiles } from './questions/held-files.ts';
import { expireRequests } from './questions/permissions.ts';
import type { RoomState } from './state.ts';
import { cardOf, endedButtons, fingerprint, summaryOf } from './text/card.ts';
import { duration } from './text/format.ts';
import { clearFloor, dropUnsentMessages, releaseHold, requeue } from './turns/floor.ts';
import { closeCommitQuestion, closeUndoQuestion } from './workspace/checkpoints.ts';
import { startGitStatus } from './workspace/commit-and-push.ts';
import { prepareFolder } from './workspace/prepare-folder.ts';
import { requestWorker, stopWaitingForWorker } from './workspace/worker-assignment.ts';

export function stop(draft: Draft, by: Person, place: Place): void {
  const { turns, tasks, floor } = draft.state;
  const speakers = turns.map(({ call }) => call.seat).join(', ');
  const task = tasks.find(({ op }) => op === 'check' || op === 'prepare')?.op;
  if (speakers === '' && floor.queue.length === 0 && !floor.hold && !task)
    return draft.replyPrivately('Nobody is speaking and nothing is queued.');
  const stopped = speakers || (task && { check: 'the check', prepare: 'the set-up' }[task as 'check' | 'prepare']);
  const what = stopped ? `stopped ${stopped}` : 'cleared the queue';
  const running = runningFlow(draft.state);
  const redo = isMidStep(draft);
  const again = floor.hold?.kind === 'flow';
  clearFloor(draft, `stopped by ${by.name}`);
  if (running && again) return endFlow(draft, running, 'stopped', `${by.name} ended flow ${running.flow.name}`);
  if (running) return holdFlow(draft, `${by.name} ${what}.`, { redo, by });
  draft.tellAgents(
    `${by.name} ${what}. Messages above that have no answer are only background now: do not act on them unless asked again.`,
  );
  draft.postNotice(place, `${by.name} ${what}. Nobody speaks until someone writes.`);
  draft.changeFloor({ rest: `Your turn: ${by.name} ${what}`, why: `${by.name} ${what}, so people have the floor.` });
}

export function endRoom(draft: Draft, by: Person, place: Place): void {
  close(draft, `Ended by ${by.name}`, { by, place });
}

/** `kept` says that the room's worktree is still there. */
export function postSummary(draft: Draft, place: Place, kept = false): void {
  const { work, open } = draft.state;
  // It was resumed while its worktree was being looked at.
  if (open) return;
  const what =
    work.delivery?.stage === 'changed' ? 'Work that is not committed stays' : 'Files that no commit holds stay';
  const where = `\`${work.checkout?.folder}\`${work.worker ? ` on ${work.worker}` : ''}`;
  const left = kept && work.checkout?.branch ? `\n${what} in ${where}.` : '';
  draft.post(place, notice(`${summaryOf(draft.state)}${left}`, endedButtons(draft.state)));
}

export function reopen(draft: Draft, by: Person): void {
  const { card } = draft.state;
  draft.emit({ type: 'reopened' });
  requestWorker(draft);
  draft.changeFloor({
    idle: false,
    run: 0,
    rest: `Your turn: ${by.name} reopened the room`,
    why: `${by.name} reopened the room.`,
  });
  // The old card has scrolled away by now.
  if (card) draft.settle(card.post, `${by.name} reopened this room further down.`);
  postCard(draft);
  if (draft.state.flow?.cut) holdFlow(draft, 'The room ended before this step had finished.', { redo: true, by });
  draft.changeFlow({ cut: undefined });
  // The offer to commit died when the room ended.
  if (runningFlow(draft.state) || !draft.state.work.delivery) return;
  prepareFolder(draft);
  startGitStatus(draft, { asker: by, place: draft.state.place });
}

export function postCard(draft: Draft): void {
  const panel = cardOf(draft.state);
  draft.emit({ type: 'card', post: draft.post(draft.state.place, panel, { keep: true }), drawn: fingerprint(panel) });
}

/** When the passing of time will next change something. */
export function nextWake(state: RoomState): number | undefined {
  const { open, turns, requests, floor, activeAt, settings } = state;
  if (!open) return undefined;
  const times = requests.map(({ deadline }) => deadline);
  if (floor.hold?.kind === 'failed' && floor.hold.retryAt !== undefined) times.push(floor.hold.retryAt);
  else if (turns.length === 0 && !waitsForApprover(state))
    times.push(quietSince(state) + settings.closeAfterMs, floor.idle ? Infinity : activeAt + settings.idleMs);
  return times.length > 0 ? Math.min(...times) : undefined;
}

export function onTick(draft: Draft): void {
  const { turns, activeAt, settings } = draft.state;
  const { hold } = draft.floor;
  expireRequests(draft);
  if (hold?.kind === 'failed' && hold.retryAt !== undefined) {
    if (hold.retryAt > draft.now) return;
    releaseHold(draft, 'the quota has reset, so it runs again');
    return requeue(draft, hold.calls);
  }
  if (turns.length > 0 || waitsForApprover(draft.state)) return;
  if (draft.now - quietSince(draft.state) >= settings.closeAfterMs)
    close(draft, `Closed after ${duration(settings.closeAfterMs)} without a turn`);
  else if (draft.now - activeAt >= settings.idleMs) draft.changeFloor({ idle: true });
}

/** A flow keeps its room open for as long as an approver takes, and then for the work that they let through. */
function waitsForApprover(state: RoomState): boolean {
  const { floor, flow, tasks } = state;
  const asking = flow?.gate !== undefined || (floor.hold?.kind === 'check' && !floor.hold.failing);
  return tasks.length > 0 || (asking && runningFlow(state) !== undefined);
}

/** Without `ender`, it closes quietly. */
function close(draft: Draft, reason: string, ender?: { by: Person; place: Place }): void {
  if (isMidStep(draft)) draft.changeFlow({ cut: true });
  clearFloor(draft, 'the room ended');
  dropUnsentMessages(draft);
  closeCommitQuestion(draft, 'the room ended');
  closeUndoQuestion(draft, 'the room ended');
  closeGate(draft, 'the room ended');
  withdrawHeldFiles(draft, 'the room ended');
  stopWaitingForWorker(draft);
  draft.changeFloor({ rest: reason, why: `${reason}.` });
  draft.emit({ type: 'ended', ...(ender && { by: ender.by.name }) });
  const { checkout, prepared, away } = draft.state.work;
  draft.changeWork({ prepared: null });
  if (prepared && !away && checkout?.branch !== undefined)
    draft.startTask({ op: 'finish', ...(ender && { place: ender.place }) });
  else if (ender) postSummary(draft, ender.place, away);
}
