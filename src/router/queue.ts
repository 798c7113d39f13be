import type { Call, Origin, RoomState, Slot } from './state.ts';

const RANK: Record<Slot['by'], number> = { person: 0, agent: 1, mode: 2 };

/**
 * Adds named slots: those of people first, then those of agents, then the mode's. A seat is named at most once, and
 * being named takes the place of its next turn in the round.
 */
export function enqueue(queue: Slot[], named: Slot[]): Slot[] {
  const next = [...queue];
  for (const slot of named) {
    const twin = next.findIndex((other) => same(other, slot));
    const existing = next[twin];
    if (existing && RANK[existing.by] <= RANK[slot.by]) continue;
    if (existing) next.splice(twin, 1);
    next.push(slot);
  }
  return next.sort((a, b) => RANK[a.by] - RANK[b.by]);
}

export function calls(seats: string[], by: Call['by'], { asker, place }: Origin): Call[] {
  return seats.map((seat) => ({ kind: 'call', seat, by, asker, place }));
}

/** The turns that the room's mode gives to a message that names nobody. */
export function modeCalls({ settings, seats, floor }: RoomState, origin: Origin): Call[] {
  const roster = seats.map(({ name }) => name);
  switch (settings.mode) {
    case 'round-robin':
      return calls(Array.from({ length: settings.rounds }, () => roster).flat(), 'mode', origin);
    case 'directed':
      return calls(floor.lastSpeaker === undefined ? roster.slice(0, 1) : [floor.lastSpeaker], 'mode', origin);
  }
}

export function slotName(slot: Slot): string {
  return slot.kind === 'call' ? slot.seat : (slot.person?.name ?? 'anyone');
}

function same(a: Slot, b: Slot): boolean {
  if (a.kind === 'wait' && b.kind === 'wait') return a.person?.id === b.person?.id && a.seat === b.seat;
  return a.kind === b.kind && a.seat === b.seat;
}
