import { setImmediate } from 'node:timers/promises';
import type { Mask } from '../../base/secrets/mask.ts';
import { applyBatch } from '../../router/evolve.ts';
import type { Entry, RoomState } from '../../router/state.ts';
import { messageCause, type Store } from '../../store/store.ts';
import type { RoomAtBatch } from '../room-reader.ts';
import { wordsIn } from './words.ts';

const BATCHES_AT_ONCE = 32;
const CHARACTERS_AT_ONCE = 50_000;

/** A room with its messages as they now stand in chat: edited, without deleted messages and other rooms'. Nothing is masked yet. */
export interface RoomText extends RoomAtBatch {
  entries: Entry[];
}

/** Undefined for a room that is unwritten or removed. Throws if its log is damaged. */
export async function readRoomText(store: Store, id: string): Promise<RoomText | undefined> {
  const entries = new Map<number, Entry>();
  let state: RoomState | undefined;
  let n = 0;
  for await (const batch of store.log(id).batches()) {
    // The embedded store never waits, so a long log would hold up every room.
    if (n++ % BATCHES_AT_ONCE === 0) await setImmediate();
    state = applyBatch(state, batch);
    for (const event of batch.events) {
      if (event.type === 'said') entries.set(event.entry.n, event.entry);
      if (event.type !== 'amended') continue;
      const entry = entries.get(event.entry);
      if (event.change === 'deleted') entries.delete(event.entry);
      else if (entry)
        entries.set(event.entry, {
          ...entry,
          ...event.change,
          text: event.change.editedTo ?? event.change.text ?? entry.text,
        });
    }
  }
  if (!state) return undefined;
  const own: Entry[] = [];
  for (const entry of entries.values()) if (!(await isBacklog(store, state, entry))) own.push(entry);
  return { n, state, entries: own };
}

/** A new room reads what stands above it. If an earlier room's messages counted, each room would match its successor. */
async function isBacklog(store: Store, { place }: RoomState, { from, quoted, message }: Entry): Promise<boolean> {
  if (from !== 'context' || quoted || message === undefined) return false;
  return (await store.trace(messageCause(place, message))) !== undefined;
}

/** Each word by which the room is found, once, masked and folded. */
export async function wordsOfRoom({ state, entries }: RoomText, mask: Mask): Promise<string> {
  const { id, topic, members, seats, choices, work } = state;
  const names = [
    ...members.map(({ name }) => name),
    ...seats.flatMap(({ name, agent, displayName = '' }) => [name, agent, displayName]),
    ...entries.flatMap(({ from, name }) => (from === 'person' || from === 'agent' ? name : [])),
  ];
  // With an `@`, a name is found both as it is and as a mention.
  const words = new Set([...new Set(names)].flatMap((name) => wordsIn(mask(name)).map((word) => `@${word}`)));
  const pull = work.pull && `#${work.pull.number} ${work.pull.url}`;
  for (const text of [id, topic, choices.flow?.name, work.checkout?.branch, branchOf(state), pull])
    for (const word of wordsIn(mask(text ?? ''))) words.add(word);
  for await (const entry of withPauses(entries)) for (const word of wordsIn(maskedText(entry, mask))) words.add(word);
  return [...words].join(' ');
}

/** People know a room's work by its branch on the remote. */
export function branchOf({ work: { checkout } }: RoomState): string | undefined {
  return checkout?.remoteBranch ?? checkout?.branch;
}

/** A message with the names of its files. */
export function maskedText({ text, files = [] }: Entry, mask: Mask): string {
  return [text, ...files.map(({ name }) => name)].map((part) => mask(part)).join('\n');
}

/** Yields the entries, and lets other rooms run after every so many characters. */
export async function* withPauses(entries: Entry[]): AsyncGenerator<Entry> {
  let size = 0;
  for (const entry of entries) {
    yield entry;
    size += entry.text.length;
    if (size < CHARACTERS_AT_ONCE) continue;
    size = 0;
    await setImmediate();
  }
}
