import type { Draft } from '../draft.ts';
import type { Entry, QueueItem, Turn } from '../state.ts';

/** A person edited a message. Once an agent has read it, the transcript keeps what that agent read. */
export function onEdited(draft: Draft, { n: entry, text: was, pasted }: Entry, typed: string): void {
  const { memories, turns, topic } = draft.state;
  const read = [...memories.map(({ seen }) => seen), ...turns.map(({ dispatched }) => dispatched?.upTo ?? 0)];
  if (entry <= Math.max(0, ...read)) return;
  const text = [typed, pasted && was.slice(-pasted)].filter(Boolean).join('\n\n');
  if (text === was) return;
  draft.emit({ type: 'amended', entry, change: { text } });
  // The topic is a copy of a message, and agents read that too.
  if (topic !== '' && topic.trim() === was.trim()) draft.emit({ type: 'titled', topic: text.trim() });
}

/** The CLI took what people wrote into the running turn, so the speaker needs no further turn for it. */
export function onSteered(draft: Draft, turn: Turn, upTo: number): void {
  const { queue, interjections } = draft.floor;
  draft.emit({ type: 'turn-steered', turn: turn.n, upTo });
  const remaining = queue.flatMap((slot) =>
    slot.seat === turn.call.seat && slot.by === 'person' ? withoutEntries([slot], (n) => n <= upTo) : [slot],
  );
  draft.changeFloor({ queue: remaining, interjections: interjections.filter(({ entry }) => entry > upTo) });
}

/** Forgets some messages as reasons, and drops the calls that had no other. */
export function withoutEntries(slots: QueueItem[], gone: (entry: number) => boolean): QueueItem[] {
  return slots.flatMap((slot): QueueItem[] => {
    if (slot.kind === 'wait' || !slot.because) return [slot];
    const because = slot.because.filter((entry) => !gone(entry));
    return because.length > 0 ? [{ ...slot, because }] : [];
  });
}
