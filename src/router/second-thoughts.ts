import type { Draft } from './draft.ts';
import { endTurn, release } from './floor.ts';
import type { Entry, Slot, Turn } from './state.ts';

/** A person edited or deleted a message. Once an agent has read it, the transcript keeps what that agent read. */
export function onAmend(draft: Draft, { n: entry, text: was, pasted }: Entry, typed: string | undefined): void {
  const { memories, turns, topic } = draft.state;
  const read = [...memories.map(({ seen }) => seen), ...turns.map(({ dispatched }) => dispatched?.upTo ?? 0)];
  if (entry <= Math.max(0, ...read)) return;
  const text = typed === undefined ? undefined : [typed, pasted && was.slice(-pasted)].filter(Boolean).join('\n\n');
  if (text === was) return;
  draft.emit({ type: 'amended', entry, change: text === undefined ? 'deleted' : { text } });
  // The topic is a copy of a message, and agents read that too.
  if (topic !== '' && topic.trim() === was.trim()) draft.emit({ type: 'titled', topic: text?.trim() ?? '' });
  if (text !== undefined) return;
  for (const turn of turns)
    if (!turn.dispatched && without([turn.call], (n) => n === entry).length === 0)
      endTurn(draft, turn, { outcome: 'stopped' });
  const { queue, interjections, offers, hold } = draft.floor;
  draft.change({
    queue: without(queue, (n) => n === entry),
    interjections: interjections.filter((each) => each.entry !== entry),
    offers: offers.filter((each) => each.entry !== entry),
  });
  for (const { entry: offered, post } of offers)
    if (offered === entry && post !== undefined) draft.settle(post, 'That message was deleted.');
  if (turns.length > 0 && draft.state.turns.length === 0)
    draft.change({ rest: 'Your turn: the message was deleted', why: 'The message that asked for a turn was deleted.' });
  if (queue.length > 0 && draft.floor.queue.length === 0 && hold?.kind === 'budget')
    release(draft, 'the message was deleted');
}

/** The CLI took what people wrote into the running turn, so the speaker needs no further turn for it. */
export function onSteered(draft: Draft, turn: Turn, upTo: number): void {
  const { queue, interjections } = draft.floor;
  draft.emit({ type: 'turn-steered', turn: turn.n, upTo });
  const remaining = queue.flatMap((slot) =>
    slot.seat === turn.call.seat && slot.by === 'person' ? without([slot], (n) => n <= upTo) : [slot],
  );
  draft.change({ queue: remaining, interjections: interjections.filter(({ entry }) => entry > upTo) });
}

/** Forgets some messages as reasons, and drops the calls that had no other. */
function without(slots: Slot[], gone: (entry: number) => boolean): Slot[] {
  return slots.flatMap((slot): Slot[] => {
    if (slot.kind === 'wait' || !slot.because) return [slot];
    const because = slot.because.filter((entry) => !gone(entry));
    return because.length > 0 ? [{ ...slot, because }] : [];
  });
}
