import type { Draft } from '../draft.ts';
import type { Turn } from '../state.ts';
import { withoutEntries } from './queue.ts';

/** Drops the speaker's further turn, since its CLI has taken what people wrote into the running one. */
export function onSteered(draft: Draft, turn: Turn, upTo: number): void {
  const { queue, interjections } = draft.floor;
  const by = draft.state.members
    .filter(({ id }) => interjections.some(({ entry, person }) => person === id && entry <= upTo))
    .map(({ id, name }) => ({ id, name }));
  draft.emit({ type: 'turn-steered', turn: turn.n, upTo, ...(by.length > 0 && { by }) });
  const remaining = queue.flatMap((item) =>
    item.seat === turn.call.seat && item.by === 'person' ? withoutEntries([item], (n) => n <= upTo) : [item],
  );
  // The other attempts of a race have yet to take them in.
  if (turn.call.attempt !== undefined) return;
  draft.changeFloor({ queue: remaining, interjections: interjections.filter(({ entry }) => entry > upTo) });
}
