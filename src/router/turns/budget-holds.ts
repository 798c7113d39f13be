import { awaitsAnswer } from '../activity.ts';
import { priceOf } from '../commands/models.ts';
import { describingTurn, endWithoutText } from '../commit-text/describing-turn.ts';
import type { Draft } from '../draft.ts';
import type { BudgetHold, TurnLimit } from '../model/budget.ts';
import type { Person } from '../model/chat.ts';
import { nextMidnight } from '../model/usage.ts';
import { type Call, type QueueItem, type RoomState, type Turn } from '../state.ts';
import { count, duration, total } from '../text/format.ts';
import { budgetWords, isAtPersonBudget, type Limit, markOf, reachedWords, roomLimit, turnLimit } from './budget.ts';
import { closePanel, endTurn, holdFloor, releaseHold, requeue } from './floor.ts';
import { askersOf, withoutCut } from './queue.ts';
import { spentBy } from './spending.ts';

/** Finds the first budget that is used up, among those that a person's turn counts against. */
export function reachedBudget(draft: Draft, person: Person, day?: string): BudgetHold | undefined {
  return limitsOf(draft, person, day).flatMap((limit): BudgetHold[] => {
    const used = reachedWords(limit);
    if (used === undefined) return [];
    const hold = { kind: 'budget', used, grants: budgetWords(limit.budget) } as const;
    if (limit.scope === 'room') return [{ ...hold, scope: 'room' }];
    const resetsAt = nextMidnight(draft.sharedBudgets?.today ?? '');
    return [
      limit.scope === 'day' ? { ...hold, scope: 'day', resetsAt } : { ...hold, scope: 'person', person, resetsAt },
    ];
  })[0];
}

/** How far a turn that is about to start may go. */
export function limitOfTurn(draft: Draft, turn: Turn): TurnLimit | undefined {
  const { call } = turn;
  const price = priceOf(draft.state, turn);
  if (price && price.input + price.cached + price.output === 0) return undefined;
  return turnLimit(limitsOf(draft, call.asker), call.doubled);
}

/** Stops the turns if one that is going on to another model call has passed a limit. Returns whether it did. */
export function stopIfOverBudget(draft: Draft, turn: Turn, tools = 0): boolean {
  const { call, day, usage, limit } = turn;
  const isSilent = !usage && tools > (limit?.tools ?? Infinity);
  if (!isSilent && !reachedBudget(draft, call.asker, day)) return false;
  stopTurns(draft, call, isSilent ? silentHold(turn, count(limit?.tools ?? 0, 'tool call')) : undefined);
  return true;
}

/** When the first turn that has reported nothing runs out of time. */
export function silentDeadline(state: RoomState): number {
  return Math.min(...state.turns.map((turn) => deadlineOf(state, turn)));
}

export function stopSilentTurns(draft: Draft): void {
  const turn = draft.state.turns.find((each) => deadlineOf(draft.state, each) <= draft.now);
  if (turn) stopTurns(draft, turn.call, silentHold(turn, duration(turn.limit?.ms ?? 0)));
}

export function pauseAtBudget(draft: Draft, next: Call, hold: BudgetHold): void {
  const goesOn = next.cut ? ` ${next.seat} was stopped in mid-turn, and can carry on from there.` : '';
  const reset = 'resetsAt' in hold ? ' Otherwise the room goes on at midnight UTC.' : '';
  const text = `Paused: ${usedWords(hold)}.${goesOn} Continue grants ${grantWords(hold)}.${reset}`;
  holdFloor(draft, next, text, hold, 'continue');
}

/** Lets the room go on if its budget is no longer used up: the day has ended, the config has changed, or another room's Continue has lifted it. */
export function releaseIfFreed(draft: Draft): void {
  const { hold } = draft.floor;
  if (hold?.kind !== 'budget' || hold.scope === 'turn' || (hold.scope !== 'room' && !draft.sharedBudgets)) return;
  const limits = limitsOf(draft, hold.scope === 'person' ? hold.person : undefined);
  if (!limits.some((limit) => limit.scope === hold.scope && reachedWords(limit) !== undefined))
    return releaseHold(draft, 'there is budget again, so the room goes on');
  // After a long stop, today's may be used up too.
  const resetsAt = nextMidnight(draft.sharedBudgets?.today ?? '');
  if (hold.scope !== 'room') draft.changeFloor({ hold: { ...hold, resetsAt } });
}

/** Moves the turns that someone else has a budget for ahead of those of a person who is at theirs. */
export function letOthersAhead(draft: Draft): void {
  const { sharedBudgets, floor } = draft;
  const { queue, hold } = floor;
  const [head] = queue;
  if (!sharedBudgets || head?.kind !== 'call' || (hold && (hold.kind !== 'budget' || hold.scope !== 'person'))) return;
  const canPay = ({ id }: Person): boolean => !isAtPersonBudget(sharedBudgets, id);
  if (!hold && canPay(head.asker)) return;
  const ahead: Call[] = [];
  const behind: QueueItem[] = [];
  for (const item of queue) {
    const asker = item.kind === 'call' && askersOf(item).find(canPay);
    if (!asker) behind.push(item);
    else ahead.push(asker === item.asker ? item : { ...withoutCut(item), asker });
  }
  if (!ahead[0]) return;
  releaseHold(draft, `${ahead[0].asker.name}'s message goes ahead`);
  draft.changeFloor({ queue: [...ahead, ...behind] });
}

export function tellToCarryOn(draft: Draft, { call: { seat, cut } }: Turn): void {
  if (!cut) return;
  draft.tellAgents(`${seat}: more has been granted. Carry on from where you were, and do not redo what is done.`);
}

/** Returns false if the room is not paused at a budget. */
export function grantBudget(draft: Draft, by: Person): boolean {
  const { hold, queue } = draft.floor;
  if (hold?.kind !== 'budget') return false;
  const { scope } = hold;
  releaseHold(draft, `${by.name} granted one more`);
  const what = `Granted ${grantWords(hold)}, as ${usedWords(hold)}.`;
  draft.emit({ type: 'budget-granted', by, scope, ...(scope === 'person' && { person: hold.person }), what });
  if (scope === 'room') draft.changeFloor({ budgetFrom: markOf(total(spentBy(draft.state))) });
  // An agent with no session starts again, and would never finish within the same limit.
  const double = (call: Call): Call =>
    call.cut === 'limit' ? { ...call, cut: 'budget', doubled: (call.doubled ?? 0) + 1 } : call;
  draft.changeFloor({ queue: queue.map((item) => (item.kind === 'call' ? double(item) : item)) });
  // These do not know of the grant yet. They are checked again before the turn gets its prompt.
  draft.sharedBudgets = undefined;
  draft.changeFloor({ run: 0, why: `${by.name} granted one more budget.` });
  return true;
}

function limitsOf({ state, now, sharedBudgets }: Draft, person?: Person, day?: string): Limit[] {
  return [roomLimit(state, now), ...(sharedBudgets?.limits(day ?? sharedBudgets.today, person?.id) ?? [])];
}

/** Ends every turn, since a panel cannot be held in part, and puts each back in the queue. */
function stopTurns(draft: Draft, cause: Call, silent?: BudgetHold): void {
  const describing = describingTurn(draft.state);
  if (describing)
    return endWithoutText(draft, describing, silent ? `${cause.seat} took too long` : 'a budget is used up');
  // The other attempts of a race are within their own limits.
  const isAlone = silent && cause.attempt !== undefined && !reachedBudget(draft, cause.asker);
  const turns = draft.state.turns.filter(({ call }) => !isAlone || call.attempt === cause.attempt);
  for (const turn of turns) endTurn(draft, turn, { outcome: turn.dispatched ? 'stopped' : 'put-off' });
  const calls = turns.map(
    ({ call, dispatched }): Call => (dispatched ? { ...call, cut: silent ? 'limit' : 'budget' } : call),
  );
  requeue(draft, calls);
  const cut = turns.filter(({ dispatched }) => dispatched).map(({ call }) => call.seat);
  if (cut.length > 0)
    draft.tellAgents(
      `${cut.join(', ')}: your turn was interrupted at a spending limit. Do not go on with it unless you are asked to.`,
    );
  closePanel(draft);
  // A turn that passed yesterday's budget goes on under today's.
  const hold = reachedBudget(draft, cause.asker) ?? silent;
  // After a panel's failure has been dealt with, the budget is checked again.
  // A turn's own limit is not, so it takes the place of a race's question about the check, which is asked again.
  const isFree = !draft.floor.hold || (isAlone && draft.floor.hold.kind === 'check');
  if (hold && isFree) pauseAtBudget(draft, calls.find(({ seat }) => seat === cause.seat) ?? cause, hold);
}

/** A turn that waits for a person spends nothing, and whoever answers has seen what it is doing. */
function deadlineOf(state: RoomState, { n, usage, limit, startedAt, answeredAfterMs = 0 }: Turn): number {
  if (usage || limit?.ms === undefined || state.requests.some(({ turn }) => turn === n) || awaitsAnswer(state, n))
    return Infinity;
  return startedAt + answeredAfterMs + limit.ms;
}

function silentHold({ call }: Turn, amount: string): BudgetHold {
  const used = `${call.seat} has reported no usage in ${amount}, so its cost is not known`;
  return { kind: 'budget', scope: 'turn', used, grants: 'a turn that is twice as long' };
}

function usedWords(hold: BudgetHold): string {
  if (hold.scope === 'turn') return hold.used;
  if (hold.scope === 'person') return `today ${hold.person.name}'s turns have used ${hold.used}`;
  return `${hold.scope === 'day' ? 'today Roomful' : 'this room'} has used ${hold.used}`;
}

function grantWords(hold: BudgetHold): string {
  if (hold.scope === 'turn') return hold.grants;
  const more = `one more budget of ${hold.grants}`;
  if (hold.scope === 'person') return `${hold.person.name} ${more} for today`;
  return hold.scope === 'day' ? `${more} for today, for all rooms` : more;
}
