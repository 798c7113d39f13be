import type { Draft } from '../draft.ts';
import type { Batch, RoomEvent, TurnEnded } from '../events.ts';
import type { Usage } from '../model/agent.ts';
import type { Charged } from '../model/budget.ts';
import { type DatedUsage, dayOf, NOTHING_SPENT, type Spent, type TurnUsage } from '../model/usage.ts';
import { type RoomState, type SeatUsage, seatOf, type Turn, turnOf } from '../state.ts';
import { tokensIn, total, unpricedTokensIn } from '../text/format.ts';

type Used = RoomEvent & { type: 'used' };

/** What each seat has used, its running turn included. */
export function spentBy({ spent, turns }: RoomState): SeatUsage[] {
  return turns.reduce((all, { call, usage }) => (usage ? add(all, call.seat, spentOf(usage)) : all), spent);
}

export function onUsed(draft: Draft, n: number, usage: Usage): void {
  const turn = turnOf(draft.state, n);
  const stopped = draft.state.stopped.find(({ used }) => used.turn === n);
  const seat = turn?.call.seat ?? stopped?.seat;
  const [known, now] = [stopped?.used ?? spentOf(turn?.usage), spentOf(usage)];
  const isNews = tokensIn(now) !== tokensIn(known) || now.usd !== known.usd;
  if (seat !== undefined && isNews) draft.emit({ type: 'used', turn: n, seat, usage });
}

export function spentOf(usage: Usage | undefined): Spent {
  if (!usage) return NOTHING_SPENT;
  const { input, cached, output, usd = 0 } = usage;
  const unpricedTokens = unpricedTokensIn(usage);
  return { ...NOTHING_SPENT, input, cached, output, usd, unpricedTokens, unpriced: Number(unpricedTokens > 0) };
}

/** Adds what a turn has used to the room's totals, as the turn ends. */
export function withEndedTurn(state: RoomState, event: TurnEnded, at: number): Pick<RoomState, 'spent' | 'stopped'> {
  const { seat } = event;
  const turn = turnOf(state, event.turn);
  const spent = add(state.spent, seat, spentAtEnd(turn, event));
  const ended = (isInterrupted(turn, event) || event.cutOff) && usageAfter(state, event, at);
  const others = state.stopped.filter((each) => each.seat !== seat);
  return { spent, stopped: ended ? [...others, { ...ended, seat }] : state.stopped };
}

/** Replaces what a stopped turn was known to have used. */
export function withLateUsage(state: RoomState, event: Used, at: number): Pick<RoomState, 'spent' | 'stopped'> {
  const before = state.stopped.find(({ used }) => used.turn === event.turn);
  const after = usageAfter(state, event, at);
  if (!before || !after) return { spent: add(state.spent, event.seat, spentOf(event.usage)), stopped: state.stopped };
  return {
    spent: add(state.spent, event.seat, total([after.used, before.used], [1, -1])),
    stopped: state.stopped.map((each) => (each === before ? { ...each, ...after } : each)),
  };
}

/** The turns whose usage a batch changes, each once. `state` is the room before that batch. */
export function usageIn(state: RoomState, { at, events }: Batch): DatedUsage[] {
  const changes = events.flatMap((event) =>
    event.type === 'used' || event.type === 'turn-ended' ? (usageAfter(state, event, at) ?? []) : [],
  );
  const inTerminal = events.flatMap((event) => (event.type === 'handed-back' && event.usage) || []);
  return [...new Map([...changes, ...inTerminal].map((change) => [change.used.turn, change])).values()];
}

function usageAfter(state: RoomState, event: Used | TurnEnded, at: number): DatedUsage | undefined {
  const turn = turnOf(state, event.turn);
  if (!turn) {
    const before = state.stopped.find(({ used }) => used.turn === event.turn);
    if (!before) return undefined;
    const { silentMs: _, ...known }: TurnUsage & Charged = before.used;
    return { day: before.day, used: { ...known, ...spentOf(event.usage), cutOff: 1, ms: known.ms } };
  }
  if (!turn.dispatched) return undefined;
  const { id: room, place, settings } = state;
  const { seat, asker, attempt } = turn.call;
  const workspace = settings.workspace ?? settings.folder;
  return {
    day: turn.day ?? dayOf(at),
    used: {
      room,
      turn: turn.n,
      agent: seatOf(state, seat)?.agent ?? seat,
      person: { id: asker.id, name: asker.name },
      ...(workspace !== undefined && { workspace }),
      ...(attempt !== undefined && { attempt }),
      platform: place.platform,
      channel: place.channel,
      ...(event.type === 'used' ? { ...spentOf(event.usage), ms: at - turn.startedAt } : spentAtEnd(turn, event)),
    },
  };
}

function spentAtEnd(turn: Turn | undefined, event: TurnEnded): Charged {
  const { outcome, ms, usage = turn?.usage } = event;
  const finished = outcome === 'finished';
  const incomplete = event.cutOff === true || isInterrupted(turn, event);
  const unreported = !usage && (finished || incomplete);
  // A turn with no limit is free, or has no budget. The time is counted as that limit counts it.
  const silentMs = unreported && turn?.limit ? ms - (turn.answeredAfterMs ?? 0) : 0;
  return {
    ...spentOf(usage),
    turns: Number(finished),
    ms,
    unreported: Number(unreported),
    cutOff: Number(usage !== undefined && (incomplete || usage.incomplete === true)),
    ...(silentMs > 0 && { silentMs }),
  };
}

function isInterrupted(turn: Turn | undefined, { outcome }: TurnEnded): boolean {
  return turn?.dispatched !== undefined && outcome !== 'finished' && outcome !== 'failed';
}

export function add(spent: SeatUsage[], seat: string, more: Charged): SeatUsage[] {
  const index = spent.findIndex((each) => each.seat === seat);
  const after = { seat, ...total([spent[index] ?? NOTHING_SPENT, more]) };
  return index < 0 ? [...spent, after] : spent.with(index, after);
}
