import { parkedCalls } from '../activity.ts';
import type { Person } from '../model/chat.ts';
import { rosterOf } from '../race/roster.ts';
import { type Call, type Origin, type QueueItem, type RoomState, UNPICKED } from '../state.ts';

const RANK: Record<QueueItem['by'], number> = { person: 0, agent: 1, mode: 2 };

/**
 * Adds to the queue: what people asked for first, then agents, then the mode. A seat is named at most once, and
 * being named takes the place of its next turn in the round.
 */
export function enqueue(queue: QueueItem[], named: QueueItem[]): QueueItem[] {
  const next = [...queue];
  for (const item of named) {
    // Only against what was there before, so that the mode's own rounds do not cancel each other.
    const twin = next.findIndex((other) => same(other, item) && (item.by !== 'mode' || !named.includes(other)));
    const existing = next[twin];
    if (existing && RANK[existing.by] <= RANK[item.by]) next[twin] = merged(existing, item);
    else {
      if (existing) next.splice(twin, 1);
      if (existing?.by === 'agent') next.push(merged(item, existing));
      else next.push(existing && item.kind === 'call' ? withAskersOf(item, [existing]) : item);
    }
  }
  return next.sort((a, b) => RANK[a.by] - RANK[b.by]);
}

export function calls(seats: string[], by: Call['by'], { asker, place }: Origin): Call[] {
  return seats.map((seat) => ({ kind: 'call', seat, by, asker, place }));
}

/** The turns that the room's mode gives to a message that names nobody. */
export function modeCalls(state: RoomState, origin: Origin): Call[] {
  const { settings, floor } = state;
  const roster = rosterOf(state).map(({ name }) => name);
  const rounds = calls(Array.from({ length: settings.rounds }, () => roster).flat(), 'mode', origin);
  switch (settings.mode) {
    case 'round-robin':
    case 'free-form':
      return rounds;
    case 'directed':
      return calls(floor.lastSpeaker === undefined ? roster.slice(0, 1) : [floor.lastSpeaker], 'mode', origin);
    case 'reactive':
      return rounds.map((call) => ({ ...call, seat: UNPICKED }));
    case 'panel':
      return rounds.map((call) => ({ ...call, panel: true }));
  }
}

/** The calls at the head of the queue that start together. Empty if `reactive` finds nobody to pick. */
export function nextCalls(state: RoomState, head: Call): Call[] {
  if (head.seat === UNPICKED) return reactivePick(state).map((seat) => ({ ...head, seat }));
  if (head.attempt !== undefined) return state.floor.queue.filter((item) => item.kind === 'call');
  if (!head.panel) return [head];
  const panel: Call[] = [];
  const parked = parkedCalls(state);
  for (const item of state.floor.queue) {
    if (item.kind === 'wait' || !item.panel || [...panel, ...parked].some(({ seat }) => seat === item.seat)) break;
    panel.push(item);
  }
  return panel;
}

/** Forgets some messages as reasons, and drops the calls that had no other. */
export function withoutEntries(items: QueueItem[], gone: (entry: number) => boolean): QueueItem[] {
  return items.flatMap((item): QueueItem[] => {
    if (item.kind === 'wait' || !item.because) return [item];
    const because = item.because.filter((entry) => !gone(entry));
    return because.length > 0 ? [{ ...item, because }] : [];
  });
}

/** Notes who else asked for a call that takes the place of theirs. */
export function withAskersOf(call: Call, replaced: QueueItem[]): Call {
  const people = [call, ...replaced].flatMap((item) => (item.kind === 'call' ? askersOf(item) : []));
  const [, ...others] = new Map(people.map((person) => [person.id, person])).values();
  return others.length > 0 ? { ...call, others } : call;
}

export function askersOf({ asker, others = [] }: Call): Person[] {
  return [asker, ...others];
}

export function withoutCut(call: Call): Call {
  const { cut: _, resumed: __, ...rest } = call;
  return rest;
}

export function nameInQueue(item: QueueItem): string {
  return item.kind === 'call' ? item.seat || 'any agent' : (item.person?.name ?? 'anyone');
}

function reactivePick(state: RoomState): string[] {
  const { mentioned = [], spoke = [], finished = [], run, lastSpeaker } = state.floor;
  // Straight after a direction, the last speaker is the person who gave it.
  const free = rosterOf(state)
    .map(({ name }) => name)
    .filter((name) => run === 0 || name !== lastSpeaker);
  const silentLongest = free
    .filter((name) => !finished.includes(name))
    .sort((a, b) => spoke.indexOf(a) - spoke.indexOf(b));
  return [...mentioned.filter((name) => free.includes(name)), ...silentLongest].slice(0, 1);
}

function same(queued: QueueItem, item: QueueItem): boolean {
  if (queued.kind === 'wait' && item.kind === 'wait')
    return queued.person?.id === item.person?.id && queued.seat === item.seat;
  if (queued.kind === 'wait' || item.kind === 'wait') return false;
  return (queued.seat === item.seat || queued.seat === UNPICKED) && queued.panel === item.panel;
}

function merged(kept: QueueItem, other: QueueItem): QueueItem {
  if (kept.kind === 'wait' || other.kind === 'wait') return kept;
  const { because, ...call } = withAskersOf(kept, [other]);
  return because && other.because ? { ...call, because: [...new Set([...because, ...other.because])] } : call;
}
