import type { Call, Origin, QueueItem, RoomState } from '../state.ts';

const RANK: Record<QueueItem['by'], number> = { person: 0, agent: 1, mode: 2 };

/**
 * Adds named slots: those of people first, then those of agents, then the mode's. A seat is named at most once, and
 * being named takes the place of its next turn in the round.
 */
export function enqueue(queue: QueueItem[], named: QueueItem[]): QueueItem[] {
  const next = [...queue];
  for (const slot of named) {
    // Only against what was there before, so that the mode's own rounds do not cancel each other.
    const twin = next.findIndex((other) => same(other, slot) && (slot.by !== 'mode' || !named.includes(other)));
    const existing = next[twin];
    if (existing && RANK[existing.by] <= RANK[slot.by]) next[twin] = merged(existing, slot);
    else {
      if (existing) next.splice(twin, 1);
      next.push(existing?.by === 'agent' ? merged(slot, existing) : slot);
    }
  }
  return next.sort((a, b) => RANK[a.by] - RANK[b.by]);
}

export function calls(seats: string[], by: Call['by'], { asker, place }: Origin): Call[] {
  return seats.map((seat) => ({ kind: 'call', seat, by, asker, place }));
}

/** The turns that the room's mode gives to a message that names nobody. */
export function modeCalls({ settings, seats, floor }: RoomState, origin: Origin): Call[] {
  const roster = seats.map(({ name }) => name);
  const rounds = calls(Array.from({ length: settings.rounds }, () => roster).flat(), 'mode', origin);
  switch (settings.mode) {
    case 'round-robin':
    case 'free-form':
      return rounds;
    case 'directed':
      return calls(floor.lastSpeaker === undefined ? roster.slice(0, 1) : [floor.lastSpeaker], 'mode', origin);
    case 'reactive':
      return rounds.map((call) => ({ ...call, seat: '' }));
    case 'panel':
      return rounds.map((call) => ({ ...call, panel: true }));
  }
}

/** The calls at the head of the queue that start together. Empty if `reactive` finds nobody to pick. */
export function nextCalls(state: RoomState, head: Call): Call[] {
  if (head.seat === '') return reactivePick(state).map((seat) => ({ ...head, seat }));
  if (!head.panel) return [head];
  const panel: Call[] = [];
  for (const slot of state.floor.queue) {
    if (slot.kind === 'wait' || !slot.panel || panel.some(({ seat }) => seat === slot.seat)) break;
    panel.push(slot);
  }
  return panel;
}

export function nameInQueue(slot: QueueItem): string {
  return slot.kind === 'call' ? slot.seat || 'any agent' : (slot.person?.name ?? 'anyone');
}

function reactivePick({ seats, floor }: RoomState): string[] {
  const { mentioned = [], spoke = [], finished = [], run, lastSpeaker } = floor;
  // Straight after a direction, the last speaker is the person who gave it.
  const free = seats.map(({ name }) => name).filter((name) => run === 0 || name !== lastSpeaker);
  const silentLongest = free
    .filter((name) => !finished.includes(name))
    .sort((a, b) => spoke.indexOf(a) - spoke.indexOf(b));
  return [...mentioned.filter((name) => free.includes(name)), ...silentLongest].slice(0, 1);
}

function same(queued: QueueItem, slot: QueueItem): boolean {
  if (queued.kind === 'wait' && slot.kind === 'wait')
    return queued.person?.id === slot.person?.id && queued.seat === slot.seat;
  if (queued.kind === 'wait' || slot.kind === 'wait') return false;
  return (queued.seat === slot.seat || queued.seat === '') && queued.panel === slot.panel;
}

function merged(kept: QueueItem, other: QueueItem): QueueItem {
  if (kept.kind === 'wait' || other.kind === 'wait') return kept;
  const { because, ...call } = kept;
  return because && other.because ? { ...call, because: [...new Set([...because, ...other.because])] } : call;
}
