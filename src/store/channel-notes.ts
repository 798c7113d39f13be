import { randomUUID } from 'node:crypto';
import { z } from 'zod';
import { Lanes } from '../base/lanes.ts';
import { type AddResult, type ChannelNote, MOST_NOTES } from '../router/memory/channel-note.ts';
import { channelOf, LOCAL, type Place, placeKey } from '../router/model/chat.ts';
import { DAMAGED, type Records } from './records.ts';

const CHANNELS = 'memory-channels';

const personSchema = z.object({ id: z.string(), name: z.string() });
const placeSchema = z.object({ platform: z.string(), channel: z.string(), thread: z.string().optional() });
const noteSchema = z.object({
  n: z.int(),
  text: z.string(),
  by: personSchema,
  at: z.int().min(0).max(8.64e15),
  thread: z.string().optional(),
  /** The command or the press that added it. */
  cause: z.string(),
});
const announcementSchema = z.object({
  id: z.string(),
  place: placeSchema,
  at: z.number(),
  words: z.string(),
  text: z.string(),
  /** It may be out already. */
  tried: z.boolean().optional(),
});
const recordSchema = z.object({
  /** The last number that was given out. */
  last: z.int(),
  notes: z.array(noteSchema),
  unposted: z.array(announcementSchema),
});
const channelsSchema = z.array(placeSchema);

type NotesRecord = z.infer<typeof recordSchema>;

/** A post that tells of a change. It is stored in the same write as the change, and stays until it is out. */
export type Announcement = z.infer<typeof announcementSchema>;

/** `outside` is a note of the whole channel, which a private thread cannot remove unseen. */
export type RemoveResult = { kind: 'removed' | 'outside'; note: ChannelNote } | { kind: 'missing' | 'damaged' };

/** Where and when a change is made. With `announce`, the place is owed a post in those words. */
interface Change<Result> {
  place: Place;
  /** The place's thread, if that is private. */
  thread?: string;
  at: number;
  announce?: (result: Result) => string;
}

/** Each channel's notes, in one record that belongs to no room. Rooms outside chat share one. */
export class ChannelNotes {
  readonly #records: Records;
  readonly #lanes = new Lanes();

  constructor(records: Records) {
    this.#records = records;
  }

  /** The notes that hold in a place: its channel's, and its own if it is a private thread. */
  async at(place: Place): Promise<ChannelNote[] | typeof DAMAGED> {
    const record = await this.#read(place);
    return record === DAMAGED ? record : notesAt(record, place);
  }

  /** Adds a note, once for each `cause`. A damaged record is copied aside, and a new list begun. */
  add(
    { text, by, cause }: Pick<ChannelNote, 'text' | 'by'> & { cause: string },
    change: Change<AddResult & { kind: 'added' }>,
  ): Promise<AddResult> {
    const { place, thread, at } = change;
    return this.#lanes.run(keyOf(place), async () => {
      const stored = await this.#read(place);
      const record = stored === DAMAGED ? emptyRecord() : stored;
      const repeated = record.notes.find((note) => note.cause === cause);
      if (repeated) return { kind: 'added', note: repeated };
      const same = notesAt(record, place).find((note) => note.text.normalize() === text.normalize());
      if (same) return { kind: 'duplicate', note: same };
      if (isFull(record.notes, thread)) return { kind: 'full' };
      const note = { n: record.last + 1, text, by: { id: by.id, name: by.name }, at: Math.round(at), thread, cause };
      const result = { kind: 'added', note, ...(stored === DAMAGED && { afterDamage: true }) } as const;
      await this.#write({ ...record, last: note.n, notes: [...record.notes, note] }, change, result);
      return result;
    });
  }

  remove(n: number, change: Change<{ note: ChannelNote }>): Promise<RemoveResult> {
    const { place, thread } = change;
    return this.#lanes.run(keyOf(place), async () => {
      const record = await this.#read(place);
      if (record === DAMAGED) return { kind: 'damaged' };
      const note = notesAt(record, place).find((each) => each.n === n);
      if (!note) return { kind: 'missing' };
      if (thread !== undefined && note.thread === undefined) return { kind: 'outside', note };
      await this.#write({ ...record, notes: record.notes.filter((each) => each !== note) }, change, { note });
      return { kind: 'removed', note };
    });
  }

  /** The channel's announcements that are not known to be out, oldest first. */
  async unposted(place: Place): Promise<Announcement[]> {
    const record = await this.#read(place);
    return record === DAMAGED ? [] : record.unposted;
  }

  changeAnnouncement({ id, place }: Announcement, stage: 'tried' | 'over'): Promise<void> {
    return this.#lanes.run(keyOf(place), async () => {
      const record = await this.#read(place);
      if (record === DAMAGED) return;
      const unposted = record.unposted.flatMap((each) =>
        each.id !== id ? each : stage === 'tried' ? { ...each, tried: true } : [],
      );
      await this.#records.set(keyOf(place), { ...record, unposted });
    });
  }

  /** The channels that have had a note. */
  async channels(): Promise<Place[]> {
    return (await this.#records.getUndamaged(CHANNELS, channelsSchema)) ?? [];
  }

  /** Whether any channel has a note, or a damaged record that may hold one. */
  async hasAny(): Promise<boolean> {
    const channels = await this.#records.get(CHANNELS, channelsSchema);
    if (channels === undefined || channels === DAMAGED) return channels === DAMAGED;
    const records = await this.#records.getMany(channels.map(keyOf), recordSchema);
    return records.some((record) => record === DAMAGED || (record?.notes.length ?? 0) > 0);
  }

  async #read(place: Place): Promise<NotesRecord | typeof DAMAGED> {
    return (await this.#records.get(keyOf(place), recordSchema)) ?? emptyRecord();
  }

  async #write<Result extends { note: ChannelNote }>(
    record: NotesRecord,
    { place, at, announce }: Change<Result>,
    result: Result,
  ): Promise<void> {
    await this.#lanes.run(CHANNELS, async () => {
      const channels = await this.channels();
      if (!channels.map(keyOf).includes(keyOf(place)))
        await this.#records.set(CHANNELS, [...channels, channelOf(place)]);
    });
    const owed = announce ? [{ id: randomUUID(), place, at, words: announce(result), text: result.note.text }] : [];
    await this.#records.set(keyOf(place), { ...record, unposted: [...record.unposted, ...owed] });
  }
}

/** Whether the channel, or with `thread` that private thread, can take no more. */
export function isFull(notes: ChannelNote[], thread: string | undefined): boolean {
  return notes.filter((note) => note.thread === thread).length >= MOST_NOTES;
}

function notesAt({ notes }: NotesRecord, place: Place): ChannelNote[] {
  return notes.filter(({ thread }) => thread === undefined || thread === place.thread);
}

function emptyRecord(): NotesRecord {
  return { last: 0, notes: [], unposted: [] };
}

function keyOf(place: Place): string {
  return `memory/${place.platform === LOCAL ? LOCAL : placeKey(channelOf(place))}`;
}
