import { failedHold, hasTask, isBusy, isChecking, isRunning } from '../activity.ts';
import { startWords } from '../branches/start-words.ts';
import { runningFlow, stepWords } from '../flows/flow.ts';
import type { Charged } from '../model/budget.ts';
import { button } from '../model/buttons.ts';
import { NOTHING_SPENT } from '../model/usage.ts';
import type { BotMessage, Button } from '../model/views.ts';
import { hasChanged } from '../model/workspace-state.ts';
import { ciWords } from '../pull-requests/follow-up/offer.ts';
import { openQuestions } from '../questions/open-questions.ts';
import { buttonsWhileRacing } from '../race/question.ts';
import { awaitsPick } from '../race/state.ts';
import type { RoomState, Seat } from '../state.ts';
import { takeoverWords } from '../takeover/state.ts';
import { measureBudget } from '../turns/budget.ts';
import { holdWords } from '../turns/floor.ts';
import { nameInQueue } from '../turns/queue.ts';
import { spentOf } from '../turns/spending.ts';
import { accessWords, cost, count, duration, joinWithDots, names, tokens, tokensIn, total } from './format.ts';
import { checkWords, deliveryWords, NO_CHANGE, pullWords } from './format-changes.ts';

export const UNTIL_RESTART = 'Waiting until Roomful has restarted';

/** Builds the room's card. That depends only on its arguments, so a changed fingerprint tells when to edit it. */
export function cardOf(state: RoomState, spent = roughlySpent(state), draining = false): BotMessage {
  const { topic, seats, settings, open, work, choices } = state;
  const running = runningFlow(state);
  const sum = total(spent);
  const setup = joinWithDots(
    seats.map(({ name, picked }) => (picked === undefined ? name : `${name} (${picked})`)).join(', '),
    running ? `flow ${running.flow.name}, ${stepWords(running)}` : settings.mode,
    folderWords(state),
    work.worker && `worker ${work.worker}`,
    accessOf(seats),
  );
  const { budget = {} } = settings;
  const limits = measureBudget({ budget, spent: sum, from: state.floor.budgetFrom }).map(({ words }) => words);
  const used = budget.usd === undefined ? [cost(sum), ...limits] : [...limits, cost({ ...sum, usd: 0 })];
  const status = open
    ? joinWithDots(
        ...floorWords(state, draining),
        ...workWords(state),
        ciWords(state),
        sum.turns > 0 && count(sum.turns, 'turn'),
        ...used,
      )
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
  const branch = (work.author ?? work.ownEdits) && work.checkout?.branch;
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

/** A short hash of a value, to tell whether it has changed (FNV-1a). */
export function fingerprint(value: unknown): string {
  const text = JSON.stringify(value);
  let hash = 0x811c9dc5;
  for (let index = 0; index < text.length; index++) hash = Math.imul(hash ^ text.charCodeAt(index), 0x01000193);
  return (hash >>> 0).toString(36);
}

/** Counts running turns only to their first digit, since an edit for each model call would use up the platform's rate limit. */
function roughlySpent({ spent, turns }: RoomState): Charged[] {
  const firstDigit = (n: number, least: number): number => {
    const unit = 10 ** Math.floor(Math.log10(n));
    // In binary, 0.3 / 0.1 is just under 3.
    return n < least ? 0 : Math.floor(n / unit + 1e-9) * unit;
  };
  const running = total(turns.map(({ usage }) => spentOf(usage)));
  const usd = firstDigit(running.usd, 0.1);
  const [input = 0, unpricedTokens = 0] = [tokensIn(running), running.unpricedTokens].map((n) =>
    firstDigit(n, 100_000),
  );
  return [...spent, { ...NOTHING_SPENT, usd, input, unpricedTokens, cutOff: Number(usd + input > 0) }];
}

/** A check that passes on files which nobody changed says nothing of the job. */
function workWords(state: RoomState): (string | false)[] {
  const { work, settings, flow } = state;
  const unchanged = flow?.unchanged && !hasChanged(work) && work.checked?.passed !== false;
  return [unchanged ? NO_CHANGE : checkWords(work, settings.check), deliveryWords(work), pullWords(state)];
}

function folderWords(state: RoomState): string {
  const { workspace, folder } = state.settings;
  const { checkout } = state.work;
  if (folder !== undefined) return `folder ${folder}`;
  if (workspace === undefined) return 'no workspace, only an empty folder';
  const where = [`workspace ${workspace}`, startWords(state)].filter(Boolean).join(', ');
  // People know the room's work by its branch on the remote.
  const branch = checkout?.remoteBranch ?? checkout?.branch;
  if (!checkout || branch === undefined || where.endsWith(`, on ${branch}`)) return where;
  const unseen = checkout.unseen ? ", which does not see the uncommitted changes in the host's checkout" : '';
  return `${where}, branch ${branch}${unseen}`;
}

function accessOf(seats: Seat[]): string {
  const levels = [...new Set(seats.map(accessWords))];
  if (levels.length === 1) return levels.join();
  return levels.map((level) => `${names(seats.filter((seat) => accessWords(seat) === level))}: ${level}`).join(' · ');
}

function floorWords(state: RoomState, draining: boolean): (string | false)[] {
  const { turns, floor, work } = state;
  const { queue, hold, paused, idle, rest } = floor;
  const queued =
    queue.slice(0, 4).map(nameInQueue).join(', ') + (queue.length > 4 ? ` and ${queue.length - 4} more` : '');
  const next = queue.length > 0 && `Next: ${queued}`;
  const pause = takeoverWords(state) ?? (paused && 'Paused: messages queue up until `/room resume`');
  if (work.missing !== undefined) return [`Waiting for a worker. ${work.missing}`];
  if (work.away && !hold && isBusy(state))
    return [`Waiting for worker ${work.worker}, which is not answering`, next, pause];

  const questions = openQuestions(state).filter(({ interrupts }) => interrupts || !isRunning(state));
  const asking = [...new Set(questions.map(({ words, label }) => words?.(state) ?? label))];
  if (hasTask(state, 'fetch-incoming')) return ['Syncing', ...asking, next, pause];
  if (isChecking(state)) return ['Running the check', ...asking, next, pause];
  if (draining && turns.length > 0 && !turns.some(({ dispatched }) => dispatched))
    return [UNTIL_RESTART, `Next: ${turns.map(({ call }) => call.seat).join(', ')}`, ...asking, pause];
  if (turns.length > 0) {
    const speaking = `Speaking: ${turns.map(({ call }) => call.seat).join(', ')}`;
    const reasons = turns.map(({ call, dispatched }) => !dispatched && call.again?.at(-1));
    const retrying = reasons.includes('throttled')
      ? 'Throttled, trying again shortly'
      : reasons.includes('unavailable') && 'No answer from the provider, trying again shortly';
    return [speaking, retrying, ...asking, next || 'Next: you', pause];
  }
  if (hold && hold.kind !== 'wait') return [...asking, next, pause];
  if (runningFlow(state)) return [pause || (!state.flow?.gate && !awaitsPick(state) && 'Working'), ...asking, next];
  const asleep = idle && !paused && !hold && 'Idle: mention the bot or name an agent to go on';
  return [hold ? holdWords(hold) : pause || rest, ...asking, next, hold !== undefined && pause, asleep];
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
    ...buttonsWhileRacing(state),
    ...(state.work.away && state.work.stranded ? [button('Move', { verb: 'move', room })] : []),
    ...(floor.paused ? [button('Resume', { verb: 'resume', room })] : []),
    button('End', { verb: 'end', room }),
  ];
}
