import { failedHold, isBusy, isChecking, isRunning } from '../activity.ts';
import { runningFlow, stepWords } from '../flows/flow.ts';
import { button } from '../model/buttons.ts';
import type { BotMessage, Button } from '../model/views.ts';
import { hasChanged } from '../model/workspace-state.ts';
import type { RoomState, Seat } from '../state.ts';
import { measureBudget, unpricedWarning, usedBy } from '../turns/budget.ts';
import { holdWords } from '../turns/floor.ts';
import { nameInQueue } from '../turns/queue.ts';
import { accessWords, cost, count, duration, joinWithDots, names, tokens, tokensIn, total, utcTime } from './format.ts';
import { checkWords, deliveryWords, NO_CHANGE } from './format-changes.ts';

/** The room at a glance. It depends on nothing but the state, so comparing fingerprints tells when to redraw it. */
export function cardOf(state: RoomState): BotMessage {
  const { topic, seats, settings, spent, open, work, choices } = state;
  const running = runningFlow(state);
  const sum = total(spent);
  const setup = joinWithDots(
    names(seats),
    running ? `flow ${running.flow.name}, ${stepWords(running)}` : settings.mode,
    folderWords(state),
    work.worker && `worker ${work.worker}`,
    accessOf(seats),
    unpricedWarning(state, settings.budget),
  );
  const limits = measureBudget(settings.budget ?? {}, usedBy(state), state.floor.budgetFrom).map(({ words }) => words);
  const used = settings.budget?.usd === undefined ? [cost(sum), ...limits] : limits;
  const status = open
    ? joinWithDots(...floorWords(state), ...workWords(state), sum.turns > 0 && count(sum.turns, 'turn'), ...used)
    : summaryOf(state);
  return {
    kind: 'card',
    title: topic || (choices.flow?.name ?? 'New room'),
    text: `${setup}\n${status}`,
    buttons: buttonsOf(state),
  };
}

/** The last line on a room that has ended. */
export function summaryOf(state: RoomState): string {
  const { floor, spent, earlierMs, work } = state;
  const sum = total(spent);
  const used = tokensIn(sum);
  const branch = work.author && work.checkout?.branch;
  return joinWithDots(
    floor.rest,
    count(sum.turns, 'turn'),
    duration(earlierMs),
    used > 0 && tokens(used),
    cost(sum),
    branch && `branch ${branch}`,
    ...workWords(state),
  );
}

/** A short stand-in for a value, to tell whether it has changed (FNV-1a). */
export function fingerprint(value: unknown): string {
  const text = JSON.stringify(value);
  let hash = 0x811c9dc5;
  for (let index = 0; index < text.length; index++) hash = Math.imul(hash ^ text.charCodeAt(index), 0x01000193);
  return (hash >>> 0).toString(36);
}

/** A check that passes on files which nobody changed says nothing of the job. */
function workWords({ work, settings, flow }: RoomState): (string | false)[] {
  const unchanged = flow?.unchanged && !hasChanged(work) && work.checked?.passed !== false;
  return [unchanged ? NO_CHANGE : checkWords(work, settings.check), deliveryWords(work)];
}

function folderWords({ settings: { workspace, folder }, work: { checkout } }: RoomState): string {
  if (folder !== undefined) return `folder ${folder}`;
  if (workspace === undefined) return 'no workspace, only an empty folder';
  if (checkout?.branch === undefined) return `workspace ${workspace}`;
  const unseen = checkout.unseen ? ", which does not see the uncommitted changes in the host's checkout" : '';
  return `workspace ${workspace}, branch ${checkout.branch}${unseen}`;
}

function accessOf(seats: Seat[]): string {
  const levels = [...new Set(seats.map(accessWords))];
  if (levels.length === 1) return levels.join();
  return levels.map((level) => `${names(seats.filter((seat) => accessWords(seat) === level))}: ${level}`).join(' · ');
}

function floorWords(state: RoomState): (string | false)[] {
  const { turns, requests, floor } = state;
  const { queue, hold, paused, idle, rest } = floor;
  const queued =
    queue.slice(0, 4).map(nameInQueue).join(', ') + (queue.length > 4 ? ` and ${queue.length - 4} more` : '');
  const next = queue.length > 0 && `Next: ${queued}`;
  const pause = paused && 'Paused: messages queue up until `/room resume`';
  const { missing, away, worker } = state.work;
  if (missing !== undefined) return [`Waiting for a worker. ${missing}`];
  if (away && !hold && isBusy(state)) return [`Waiting for worker ${worker}, which is not answering`, next, pause];
  if (isChecking(state)) return ['Running the check', requests.length > 0 && 'Waiting for an approval', next, pause];
  if (turns.length > 0) {
    const speaking = `Speaking: ${turns.map(({ call }) => call.seat).join(', ')}`;
    const throttled = turns.some(({ call, dispatched }) => !dispatched && call.again?.at(-1) === 'throttled');
    return [
      speaking,
      throttled && 'Throttled, trying again shortly',
      requests.length > 0 && 'Waiting for an approval',
      next || 'Next: you',
      pause,
    ];
  }
  const asleep =
    idle && !paused && (!hold || hold.kind === 'wait') && 'Idle: mention the bot or name an agent to go on';
  if (!hold && runningFlow(state)) return [pause || (state.flow?.gate ? 'Waiting for an approver' : 'Working'), next];
  if (hold?.kind === 'check' && !hold.failing) return ['Waiting for an approval to run the check', pause];
  if (hold?.kind === 'flow') return ['The flow waits for Retry', pause];
  if (!hold) return [pause || rest, state.heldFiles.length > 0 && 'A file waits for an approver', next, asleep];
  if (hold.kind !== 'failed') return [holdWords(hold), next, pause, asleep];
  const choices = away ? 'Wait, Move or Skip' : 'Retry or Skip';
  const awaited = hold.retryAt === undefined ? choices : `its quota until ${utcTime(hold.retryAt)}`;
  return [`${holdWords(hold)}: waiting for ${awaited}`, next, pause];
}

export function endedButtons({ id: room }: RoomState): Button[] {
  return [button('Transcript', { verb: 'transcript', room }), button('Resume', { verb: 'resume', room })];
}

function buttonsOf(state: RoomState): Button[] {
  const { id: room, open, floor } = state;
  if (!open) return endedButtons(state);
  const busy = isRunning(state) || failedHold(state)?.retryAt !== undefined;
  return [
    ...(busy ? [button('Stop', { verb: 'stop', room })] : []),
    ...(state.work.away && state.work.stranded ? [button('Move', { verb: 'move', room })] : []),
    ...(floor.paused ? [button('Resume', { verb: 'resume', room })] : []),
    button('End', { verb: 'end', room }),
  ];
}
