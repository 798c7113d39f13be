import type { Draft } from '../draft.ts';
import type { Entry } from '../state.ts';

/** Applies a person's edit of a message. Once an agent has read it, or it has answered one, the transcript keeps what that agent read. */
export function onEdited(draft: Draft, { n: entry, text: was, editedTo, pasted }: Entry, typed: string): void {
  const { memories, turns, topic, inquiries = [] } = draft.state;
  const read = [...memories.map(({ seen }) => seen), ...turns.map(({ dispatched }) => dispatched?.upTo ?? 0)];
  const answers = [
    ...inquiries.flatMap((open) => open.answers.map((each) => each.entry)),
    ...turns.flatMap(({ told = [] }) => told),
  ];
  const text = [typed, pasted && was.slice(-pasted)].filter(Boolean).join('\n\n');
  if (text === (editedTo ?? was)) return;
  const isRead = entry <= Math.max(0, ...read) || answers.includes(entry);
  if (isRead || editedTo !== undefined) return draft.emit({ type: 'amended', entry, change: { editedTo: text } });
  draft.emit({ type: 'amended', entry, change: { text } });
  // The topic is a copy of a message, and agents read that too.
  if (topic !== '' && topic.trim() === was.trim()) draft.emit({ type: 'titled', topic: text.trim() });
}
